"""A project's change control: its applied state, its approvals and its records."""

__lazy_modules__ = ["flowspec.api.rehearsal"]

import getpass
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path

from flowspec.api.rehearsal import columns_written
from flowspec.api.settings import Settings
from flowspec.control import approvals
from flowspec.control.approvals import Review, Stopped
from flowspec.control.changes import Comparison, Promotion, Report
from flowspec.control.documents import BadDocument
from flowspec.control.records import DatasetOutcome, Record, Records
from flowspec.control.state import DatasetState, State, state_of
from flowspec.dialects.errors import SqlError, Unsupported
from flowspec.plan import lineage, selection
from flowspec.plan.evolution import DropPolicy, storable
from flowspec.plan.graph import Plan
from flowspec.runner.ledger import state_folder
from flowspec.runner.report import Outcome, RunReport
from flowspec.spec.ddl import parse_type
from flowspec.spec.places import path_to
from flowspec.spec.problems import FlowspecError, Problems
from flowspec.spec.types import Columns


@dataclass(frozen=True)
class Preview:
    """What a run would do."""

    report: Report
    review: Review
    needs_approval: bool
    steps: Mapping[str, Sequence[str]]
    """The datasets in order, each with those that it waits for."""

    @property
    def is_open(self) -> bool:
        return self.review.is_ready or not self.needs_approval

    def require_open(self) -> None:
        if not self.is_open:
            raise Stopped(f"Nothing was run. {self.review.message} See: flowspec plan")


class Control:
    def __init__(self, settings: Settings, *, deployed: bool = False) -> None:
        """What was deployed to Databricks is kept apart from what was run in the lake."""
        self._settings, folder = settings, state_folder(settings.lake)
        self._applied = folder / (f"deployed-{settings.env}.json" if deployed else "applied.json")
        self.approvals = path_to(settings.approvals) if settings.approvals else folder / "approvals"
        self.records = Records(folder / "records")

    def applied(self) -> State:
        try:
            return State.load(self._applied) if self._applied.exists() else State()
        except BadDocument as error:
            raise BadDocument(f"{error} Restore it, or delete it to count every table as new.") from None

    def preview(
        self, plan: Plan, scope: selection.Scope, *, full_refresh: bool = False, against: State | None = None
    ) -> Preview:
        problems, before = Problems(), self.applied() if against is None else against
        keys = selection.select(plan, scope, problems)
        problems.raise_errors()
        after = planned_state(plan, before)
        refreshed = set(keys) - selection.spared(plan).keys() if full_refresh else set()
        edges = lineage.column_edges(plan) if before.datasets else []
        comparison = Comparison(before, after, self._settings.drops, refreshed, edges)
        report = Report(scope=str(scope), datasets=comparison.datasets(None if scope.is_all else set(keys)))
        steps = {key: sorted(set(after.datasets[key].upstream).intersection(keys)) for key in keys}
        return Preview(report, self.review(report), self._settings.require_approval, steps)

    def review(self, report: Report) -> Review:
        return approvals.review(report, self.approvals.glob("*.approval.json"))

    def gate(self, plan: Plan, scope: selection.Scope, *, full_refresh: bool = False) -> Preview | None:
        """Raises `Stopped`. None if the settings ask for no approval."""
        if not self._settings.require_approval:
            return None
        preview = self.preview(plan, scope, full_refresh=full_refresh)
        preview.require_open()
        return preview

    def note_applied(self, plan: Plan, built: Mapping[str, Columns], *, is_all: bool) -> None:
        """`built` has the columns of the tables that are now as the plan says."""
        held = self.applied().datasets
        new = {key: state_of(plan.datasets[key], plan.upstream(plan.datasets[key]), built[key]) for key in built}
        gone = {key for dataset in new.values() for key in dataset.former_keys}
        kept = {key: state for key, state in held.items() if key in plan.datasets or not (is_all or key in gone)}
        if kept | new != held:
            State(datasets=kept | new).save(self._applied)

    def record(
        self, report: RunReport, scope: str, gate: Preview | None, *, full_refresh: bool, error: str = ""
    ) -> None:
        self.records.add(
            Record(
                id=report.run_id,
                started_by=getpass.getuser(),
                started_at=report.started_at,
                seconds=round((datetime.now(UTC) - report.started_at).total_seconds(), 3),
                status="success" if report.ok and not error else "failed",
                message=error,
                scope=scope,
                engine=report.engine,
                full_refresh=full_refresh,
                report_fingerprint=gate.report.fingerprint if gate else None,
                approvals=gate.review.approvals if gate else (),
                outcomes={outcome.table: _recorded(outcome) for outcome in report.outcomes},
            )
        )


def _recorded(outcome: Outcome) -> DatasetOutcome:
    counts = outcome.counts
    return DatasetOutcome(
        status=outcome.status,
        seconds=round(outcome.seconds, 3),
        message=outcome.message,
        notes=(*outcome.warnings, *outcome.notes),
        counts={name: count for name, count in vars(counts).items() if count and isinstance(count, int)},
        violations=counts.violations,
    )


def planned_state(plan: Plan, applied: State | None = None) -> State:
    """Against an applied state, types are worked out only where an edit may have changed them."""
    states = {key: state_of(dataset, plan.upstream(dataset), {}) for key, dataset in plan.datasets.items()}
    known: dict[str, Columns] = {}
    edited: set[str] = set()
    for key, state in states.items():
        before = next(_held(applied, [key, *state.former_keys]), None)
        if before and before.fingerprint == state.fingerprint and edited.isdisjoint(state.upstream):
            states[key] = before
            continue
        edited.add(key)
        if applied is not None and not applied.datasets:
            continue
        for name in set(state.upstream) - edited:
            types = states[name].types.items()
            known[name] = {column: parse_type(kind) for column, kind in types if column not in states[name].retired}
        with suppress(SqlError, Unsupported, FlowspecError):
            known |= columns_written(plan.datasets[key], known)
        kinds = {str(name): str(storable(kind)) for name, kind in known.get(key, {}).items()}
        states[key] = state.model_copy(update={"types": kinds})
    return State(datasets=states)


def planned_types(plan: Plan) -> dict[str, Columns]:
    states = planned_state(plan).datasets.items()
    return {key: {name: parse_type(kind) for name, kind in state.types.items()} for key, state in states}


def _held(applied: State | None, keys: Iterable[str]) -> Iterator[DatasetState]:
    return (applied.datasets[key] for key in keys if applied and key in applied.datasets)


def promote(before: str | Path, after: str | Path, *, select: Collection[str] = ()) -> Promotion:
    """What would change if the second state file took the place of the first. `select` has tables or `schema.*`."""
    states = [State.load(Path(file)) for file in (before, after)]
    keys = {key for state in states for key in state.datasets}
    chosen = {key for key in keys for name in select if fnmatchcase(f".{key}", f"*.{name.lower()}")}
    if select and not chosen:
        raise FlowspecError("Neither state has a table that --select names.")
    return Promotion(
        scope=", ".join(select) or "everything",
        datasets=Comparison(states[0], states[1], DropPolicy()).datasets(chosen or None),
        states=tuple(
            (Path(file).stem, state.logic_fingerprint) for file, state in zip((before, after), states, strict=True)
        ),
    )
