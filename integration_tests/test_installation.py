"""flowspec as its users install it: into an empty environment, with nothing of the checkout in reach."""

import shutil
import subprocess
import sys

import pytest

from tests.demos import REPOSITORY, blocks, shell


def wheel(folder):
    source = folder / "source"
    shutil.copytree(REPOSITORY / "src", source / "src", ignore=shutil.ignore_patterns("*.egg-info", "__pycache__"))
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(REPOSITORY / name, source)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", folder, source], check=True)
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"git+{REPOSITORY.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_the_demo_runs_in_an_empty_folder_with_no_spark(tmp_path, package):
    programs = tmp_path / "venv" / "bin"
    subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
    install = [programs / "pip", "install", "--quiet", "--no-compile", "--constraint", REPOSITORY / "constraints.txt"]
    subprocess.run([*install, package(tmp_path)], check=True)
    (tmp_path / "empty").mkdir()
    shown = subprocess.check_output([programs / "flowspec", "demo"], cwd=tmp_path / "empty", text=True)
    assert "218.25" in shown
    assert "pyspark" not in subprocess.check_output([programs / "pip", "freeze"], text=True)


@pytest.mark.slow
def test_the_readmes_commands_run_in_a_clean_clone(tmp_path):
    subprocess.run(["git", "clone", "--quiet", REPOSITORY, tmp_path / "clone"], check=True)
    shown = shell("".join(blocks("README.md", "sh")), tmp_path / "clone")
    assert "218.25" in shown and " passed" in shown
