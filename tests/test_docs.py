import re
from pathlib import Path

import pyarrow
import pytest
import typer

import flowspec
from flowspec.cli.commands import app
from tests.demos import REPOSITORY, blocks, copy_of, shell

PAGES = [REPOSITORY / "README.md", REPOSITORY / "onboarding/README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
HARBOUR = """python -c "import sqlite3; sqlite3.connect('harbour.db').executescript(open('harbour.sql').read())" """
WALKS = {
    # The page: the project that it is about, what the reader has done before, and words of the output.
    "onboarding/README.md": ("onboarding", "", "retail.retail_gold.daily_sales"),
    "docs/databricks.md": ("onboarding", "", "/api/2.0/pipelines"),
    "docs/operating.md": ("demo/operating", "flowspec run onboarding.yml", "main.bronze.readings"),
    "docs/warehouse.md": ("demo/warehouse", HARBOUR, "rc_harbour_calls_hist"),
}
IN_INTEGRATION_TESTS = {"README.md", "docs/engines.md", "docs/protections.md"}


@pytest.mark.parametrize("page", WALKS)
def test_a_pages_commands_run(page, tmp_path):
    project, before, words = WALKS[page]
    shell(before, home := copy_of(project, tmp_path))
    assert words in shell("".join(blocks(page, "sh")), home)


def test_no_page_has_commands_that_nothing_runs():
    assert {str(page.relative_to(REPOSITORY)) for page in PAGES if blocks(page, "sh")} == {
        *WALKS,
        *IN_INTEGRATION_TESTS,
    }


def test_plan_prints_what_is_shown(tmp_path):
    [session] = blocks("docs/change-control.md", "text")
    command, *lines = session.removeprefix("$ ").splitlines()
    home = copy_of("demo/change_control", tmp_path)
    shell("flowspec approve onboarding.yml --by Reviewer; flowspec run onboarding.yml; cp -R edited/* .", home)
    assert [line for line in shell(f"{command} || [ $? = 3 ]", home).splitlines() if line in lines] == lines


def test_the_python_example_runs():
    [example] = blocks("docs/running.md", "python")
    exec(example, {})


def test_the_dictionary_examples_run():
    Path("reading.json").write_text(*blocks("docs/dictionaries.md", "json"))
    data = pyarrow.table({"Meter": ["a", "b"], "kWh": [1.5, -1], "Taken": ["2026-03-02"] * 2})
    exec("".join(blocks("docs/dictionaries.md", "python")), names := {"flowspec": flowspec, "data": data})
    assert (names["result"].written, names["result"].violations["positive"]) == (1, 1)


def test_the_notebook_that_is_shown_is_the_one_that_is_deployed():
    [shown] = blocks("docs/databricks.md", "python")
    assert (REPOSITORY / "src/flowspec/databricks/notebooks/pipeline.py").read_text().endswith(shown)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_and_options_in_the_text_exist(page):
    commands = typer.main.get_command(app).commands
    for name, rest in re.findall(r"`flowspec ([a-z-]+)([^`\n]*)`", page.read_text()):
        assert set(re.findall(r"--[a-z-]+", rest)) <= {flag for each in commands[name].params for flag in each.opts}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(
        r"\]\((?!https?:|#)([^)#]+)", re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    )
    assert [link for link in links if not (page.parent / link).exists()] == []
