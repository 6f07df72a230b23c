"""Problems, onboardings and runs, as people and as programs read them."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from flowspec.api.metadata import Onboarding, Validation
from flowspec.cli.console import Cell, err, out, say, show_table
from flowspec.cli.options import Format, RowFormat
from flowspec.cli.progress import STYLES
from flowspec.cli.rows import show_rows
from flowspec.control.approvals import Stopped
from flowspec.runner.engine import FlowFailed
from flowspec.runner.report import Counts, Outcome, RunReport
from flowspec.spec.problems import InvalidMetadata, Problem, listed
from flowspec.spec.secrets import redacted

if TYPE_CHECKING:
    from flowspec.api.starters import DemoDay

_COUNTS = ("read", "filtered", "dropped", "quarantined", "accepted")


def show_error(error: Exception) -> int:
    """Returns the exit status."""
    if isinstance(error, InvalidMetadata):
        show_problems(error.problems)
        say(err, f"{_some(len(error.problems), 'error')}. Nothing was written.")
    else:
        say(err, ("error  ", "bold red"), redacted(str(error)))
    return 3 if isinstance(error, Stopped) else 1 if isinstance(error, FlowFailed | OSError) else 2


def show_problems(problems: Iterable[Problem]) -> None:
    for problem in problems:
        label = ("error   ", "bold red") if problem.severity == "error" else ("notice  ", "yellow")
        place = f"{problem.origin}  " if problem.origin.file else ""
        say(err, label, (place, "bold"), (f"{problem.code}  ", "dim"), f"{problem.message} ", (problem.hint, "cyan"))


def show_validation(validation: Validation, output: Format) -> None:
    layers = Counter(dataflow.layer for dataflow in validation.dataflows)
    if output == Format.json:
        _show_json({"ok": validation.ok, "dataflows": layers, "problems": list(map(_problem, validation.problems))})
        return
    show_problems(validation.problems)
    notices = _some(len(validation.problems) - len(validation.errors), "notice")
    if validation.ok:
        say(out, ("Valid", "green"), f": {listed(f'{n} {layer}' for layer, n in layers.items())} dataflows, {notices}.")
    else:
        say(out, ("Not valid", "bold red"), f": {_some(len(validation.errors), 'error')}, {notices}.")


def show_onboarding(result: Onboarding, output: Format) -> None:
    changes = result.changes
    if output == Format.json:
        listing = {name: [flow._asdict() for flow in found] for name, found in changes.flows.items()}
        _show_json({**listing, "undo": changes.undo, "problems": list(map(_problem, result.notices))})
        return
    show_problems(result.notices)
    for line in changes.summary():
        say(out, line)


def show_run(report: RunReport, output: Format) -> None:
    show_problems(report.notices)
    if output == Format.json:
        _show_json(
            {"run_id": report.run_id, "ok": report.ok, "seconds": round(report.seconds, 3), "flows": report.rows()}
        )
    else:
        rows = [row for outcome in report.outcomes for row in _rows(outcome)]
        show_table(["table", "status", *_COUNTS], rows, [False, False, *(True for _ in _COUNTS)])
        for outcome in report.outcomes:
            for remark in _remarks(outcome):
                say(out, (f"{outcome.table}: ", "bold"), remark)
        statuses = Counter(outcome.status for outcome in report.outcomes)
        say(out, f"{listed(f'{count} {status}' for status, count in statuses.items())} in {report.seconds:.1f} s.")
    for outcome in report.outcomes:
        if outcome.message:
            say(err, (f"{outcome.status}  ", STYLES[outcome.status]), (f"{outcome.table}  ", "bold"), outcome.message)
        if outcome.example:
            say(err, f"        For example: {outcome.example[:1000]}")


def _rows(outcome: Outcome) -> list[list[Cell]]:
    def numbers(counts: Counts) -> list[Cell]:
        values = (getattr(counts, name) for name in _COUNTS)
        return [(f"{value:,}" if outcome.flows else "", "" if value else "dim") for value in values]

    rows = [[outcome.table, (outcome.status, STYLES[outcome.status]), *numbers(outcome.counts)]]
    if len(outcome.flows) > 1:
        rows += [[f"  flow {name}", "", *numbers(counts)] for name, counts in outcome.flows.items()]
    return rows


def _remarks(outcome: Outcome) -> Iterable[str]:
    counts = outcome.counts
    if broken := [f"{rule} ({rows:,})" for rule, rows in counts.violations.items() if rows]:
        yield f"rules broken: {', '.join(broken)}"
    if counts.rescued:
        columns = listed(f"{name} ({rows:,})" for name, rows in counts.rescued_columns.items())
        yield f"values rescued in {_some(counts.rescued, 'row')}: {columns}"
    if counts.copied:
        yield f"{_some(counts.copied, 'row')} copied to quarantine"
    if counts.ties:
        yield f"{_some(counts.ties, 'tie')}: different events had the same key and sequence"
    yield from outcome.warnings
    yield from outcome.notes


def show_demo_day(day: "DemoDay") -> None:
    say(out)
    say(out, (day.title, "bold cyan"))
    show_run(day.report, Format.table)
    for heading, result in day.results.items():
        say(out)
        say(out, (heading, "bold cyan"))
        show_rows(result, RowFormat.table, "UTC")


def _problem(problem: Problem) -> dict[str, Any]:
    return {**problem.origin._asdict(), **{name: value for name, value in vars(problem).items() if name != "origin"}}


def _show_json(document: object) -> None:
    print(json.dumps(document, indent=2, default=lambda moment: moment.isoformat()))


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
