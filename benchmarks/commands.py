"""Times the other commands on large metadata, and a run as each of its sizes grows tenfold.

python -m benchmarks.commands [PART...]
"""

import json
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.measuring import Cost, command
from benchmarks.workloads import Feed, write_project
from flowspec import Project, import_source


def large_metadata(home: Path) -> None:
    feeds = [Feed(f"feed_{n}", "csv", n % 3 == 0) for n in range(334)]
    write_project(project := home / "project", feeds)
    for feed in feeds:
        feed.land(home, 0, 100, 50)
    with sqlite3.connect(project / "source.db") as database:
        database.execute("BEGIN")
        for n in range(500):
            columns = ", ".join(f"c{column} TEXT" for column in range(20))
            database.execute(f"CREATE TABLE t{n} (id INTEGER PRIMARY KEY, parent INTEGER REFERENCES t0, {columns})")
    api, file = Project(lake=project / "api"), project / "onboarding.json"
    calls: list[tuple[str, Callable[[], object]]] = [
        ("validate onboarding.json", lambda: api.validate(file)),
        ("plan onboarding.json", lambda: api.plan(file)),
        ("onboard onboarding.json", lambda: api.onboard(file)),
        ("run", api.run),
        ("run", api.run),
        ("plan onboarding.json", lambda: api.plan(file)),
        ("lineage --columns", lambda: api.lineage(columns=True)),
        ("catalog", lambda: api.catalog(out=project / "site")),
        ("maintain", api.maintain),
        ("import sqlite:///source.db", lambda: import_source(f"sqlite:///{project}/source.db", project / "api.yml")),
    ]
    print(f"| 1,002 dataflows | Command | API |\n|---|---|---|\n| `--help` | {command(project, '--help')} | |")
    for words, call in calls:
        cost, started = command(project, words), time.perf_counter()
        call()
        print(f"| `{words}` | {cost} | {time.perf_counter() - started:.2f} s |", flush=True)


def first_run(home: Path, *, files: int = 1, rows: int = 1, columns: int = 5) -> Cost:
    write_project(project := home / "project", [Feed("wide", "json", False)])
    extra = {f"c{n}": n for n in range(columns)}
    with (project / "feed.ddl").open("a") as schema:
        schema.writelines(f", {name} INT" for name in extra)
    (landing := home / "landing/wide").mkdir(parents=True)
    for file in range(files):
        with (landing / f"{file}.json").open("w") as lines:
            lines.writelines(json.dumps({"id": n, "op": "U", "amount": file, **extra}) + "\n" for n in range(rows))
    return command(project, "run onboarding.json")


def growth(home: Path) -> None:
    print("\n| A first run over | A tenth of it | All |\n|---|---|---|")
    for size, count, others in ("rows", 5_000_000, {}), ("files", 100_000, {}), ("columns", 1000, {"rows": 1000}):
        costs = (first_run(home / f"{size}{n}", **{size: n}, **others) for n in (count // 10, count))
        print(f"| {count:,} {size} | {' | '.join(map(str, costs))} |", flush=True)


def memory_limit(home: Path) -> None:
    print("\n| Change events, with `--memory-limit 500MB` | |\n|---|---|")
    for count in 1_000_000, 10_000_000:
        write_project(project := home / str(count) / "project", [feed := Feed("events", "json", True)])
        feed.land(project.parent, 0, count, count // 5, files=10)
        print(f"| {count:,} | {command(project, 'run onboarding.json --memory-limit 500MB')} |", flush=True)


def past_runs(home: Path) -> None:
    write_project(project := home / "project", [feed := Feed("events", "json", True)])
    print("\n| One more small file, after | |\n|---|---|")
    for run in range(1001):
        feed.land(home, 10 * run, 10, 100)
        if run in (100, 1000):
            print(f"| {run:,} runs | {command(project, 'run')} |", flush=True)
        else:
            assert Project(lake=project / "lake").run(*[project / "onboarding.json"] * (run == 0)).ok


if __name__ == "__main__":
    for part in large_metadata, growth, memory_limit, past_runs:
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            with tempfile.TemporaryDirectory() as folder:
                part(Path(folder))
