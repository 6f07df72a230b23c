"""Runs what the demos and the manual show.

A demo's commands (`#$`) and what they must print (`#>`) stand in comments at the top of its onboarding.yml.
"""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

REPOSITORY = Path(__file__).parent.parent
DEMOS = REPOSITORY / "demo"


def shell(script, folder, **variables):
    environment = os.environ | variables | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.check_output(["sh", "-ec", script], cwd=folder, env=environment, text=True)


def blocks(page, language):
    return list(
        map(textwrap.dedent, re.findall(rf"```{language}\n(.*?)```", (REPOSITORY / page).read_text(), re.DOTALL))
    )


def copy_of(project, folder):
    return shutil.copytree(REPOSITORY / project, folder / Path(project).name, ignore=shutil.ignore_patterns("lake*"))


def check_demo(name, folder, **variables):
    home, steps = copy_of(f"demo/{name}", folder), []
    for line in (home / "onboarding.yml").read_text().splitlines():
        if line.startswith("#$ "):
            steps.append((line[3:], []))
        elif line.startswith("#> "):
            steps[-1][1].append(line[3:])
    assert any(expected for _, expected in steps)
    for command, expected in steps:
        shown = shell(f"set +e; {command}", home, **variables)
        assert not expected or shown.splitlines() == expected
