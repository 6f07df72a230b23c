"""Runs over a lake: once, or again and again."""

__lazy_modules__ = ["flowspec.runner.replaying"]

import threading
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from flowspec.api.control import Control
from flowspec.api.engines import ABILITIES
from flowspec.api.settings import Settings
from flowspec.control.state import state_of
from flowspec.onboarding.spec_tables import SpecTables
from flowspec.plan import selection
from flowspec.plan.build import make_plan
from flowspec.plan.checks import OWN_SCHEMA
from flowspec.plan.graph import Plan
from flowspec.runner.context import Context, Repair
from flowspec.runner.engine import Engine
from flowspec.runner.lock import lake_lock
from flowspec.runner.publishing import finish_retired
from flowspec.runner.replaying import check_replayable
from flowspec.runner.report import RUN_LOG, RUN_LOG_COLUMNS, RunReport
from flowspec.runner.schedule import Progress, run_plan
from flowspec.spec.model import LAYERS, Layer
from flowspec.spec.problems import FlowspecError, Problem, Problems

FULL_ROUND = 60
"""Seconds after which a continuous run tries failed tables again, and builds the views that read the clock."""

_RUN_NOTICE = "dlt-meta-row"
"""The others are about writing metadata, and are shown only when that has changed."""
_SPEC_TABLES: dict[Layer, str] = {layer: f"{OWN_SCHEMA}.{layer}_dataflowspec" for layer in LAYERS}


class Runs:
    def __init__(
        self, engine: Engine, settings: Settings, progress: Progress, scope: selection.Scope, notices: Sequence[Problem]
    ) -> None:
        _require_onboarding(engine, settings)
        self._engine, self._settings, self._progress, self._scope = engine, settings, progress, scope
        self._notices = list(notices)
        self._versions: list[int] = []

    def once(
        self, *, full_refresh: bool = False, force: bool = False, replays: Mapping[str, Repair] | None = None
    ) -> RunReport:
        with lake_lock(self._settings.lake, self._progress.waiting_for_lock):
            self._replan()
            for key, repair in (replays or {}).items():
                check_replayable(self._plan.datasets[key], repair)
            spared = selection.spared(self._plan) if full_refresh else {}
            refresh = set(self._keys) - spared.keys() if full_refresh else set()
            with controlled(self._engine, self._settings, self._plan, self._scope, full_refresh=full_refresh) as report:
                context = context_of(self._engine, self._settings, refresh=refresh, force=force, replays=replays or {})
                report.outcomes = run_plan(self._plan, self._keys, context, self._progress)
                report.notices = self._notices
                for outcome in report.outcomes:
                    if reason := spared.get(outcome.table):
                        outcome.notes.append(f"Spared by the full refresh: {reason}.")
            return report

    def continuously(self, interval: float, stop: threading.Event) -> Iterator[RunReport]:
        """The lock is let go between rounds, so that an onboarding can take its turn."""
        next_full_round, resting = 0.0, set[str]()
        while not stop.is_set():
            started = time.monotonic()
            with lake_lock(self._settings.lake, self._progress.waiting_for_lock):
                if is_full := self._replan() or started >= next_full_round:
                    next_full_round, resting = started + FULL_ROUND, set()
                with controlled(self._engine, self._settings, self._plan, self._scope) as report:
                    context = context_of(self._engine, self._settings, follows_clock=is_full, stop=stop)
                    outcomes = run_plan(self._plan, [k for k in self._keys if k not in resting], context, Progress())
                    resting |= {outcome.table for outcome in outcomes if outcome.status in ("failed", "skipped")}
                    report.outcomes = [each for each in outcomes if each.status not in ("unchanged", "waiting")]
            if report.outcomes:
                report.notices, self._notices, report.seconds = self._notices, [], time.monotonic() - started
                yield report
            stop.wait(started + interval - time.monotonic())

    def _replan(self) -> bool:
        """Whether the spec tables have changed."""
        if (versions := spec_versions(self._engine)) == self._versions:
            return False
        problems = Problems()
        self._plan, self._keys = chosen(spec_tables(self._engine), self._scope, problems)
        identities = [self._plan.datasets[key].dataflow.identity for key in self._keys]
        self._notices += [problem for problem in problems.found(identities) if problem.code == _RUN_NOTICE]
        self._versions = versions
        finish_retired(self._engine, self._plan, self._settings.lake)
        return True


def context_of(engine: Engine, settings: Settings, **more: Any) -> Context:
    return Context(
        engine,
        settings.places,
        settings.timezone,
        settings.ciphers,
        drops=settings.drops,
        alternatives=ABILITIES,
        **more,
    )


@contextmanager
def controlled(
    engine: Engine, settings: Settings, plan: Plan, scope: selection.Scope, *, full_refresh: bool = False
) -> Iterator[RunReport]:
    """Every way of loading tables goes through here: the gate before, and the log and the record after."""
    control = Control(settings)
    applied, gate = control.applied().datasets, control.gate(plan, scope, full_refresh=full_refresh)
    report = RunReport(uuid.uuid4().hex, engine.abilities.name, [])
    try:
        yield report
    except BaseException as error:
        with suppress(OSError):
            control.record(
                report, str(scope), gate, full_refresh=full_refresh, error=f"Stopped by {type(error).__name__}."
            )
        raise
    if not report.outcomes:
        return
    built = {outcome.table: outcome.columns for outcome in report.outcomes if outcome.status == "built"}
    # A crash may have come between a table's commit and this note of it.
    for outcome in report.outcomes:
        if outcome.status == "unchanged" and not outcome.dataset.has_no_source:
            if (held := applied.get(outcome.table)) is None or held.fingerprint != state_of(
                outcome.dataset, set(), {}
            ).fingerprint:
                built |= {outcome.table: table.columns} if (table := engine.table(outcome.table)) else {}
    if built or (scope.is_all and applied.keys() - plan.datasets.keys()):
        control.note_applied(plan, built, is_all=scope.is_all)
    control.record(report, str(scope), gate, full_refresh=full_refresh)
    engine.write_rows(RUN_LOG, RUN_LOG_COLUMNS, report.rows(), append=True)


def _require_onboarding(engine: Engine, settings: Settings) -> None:
    if not spec_versions(engine):
        raise FlowspecError(
            f'Nothing has been onboarded into the lake "{settings.lake}". '
            "Name the onboarding file, as in: flowspec run onboarding.json"
        )


def onboarded(engine: Engine, settings: Settings) -> SpecTables:
    _require_onboarding(engine, settings)
    return spec_tables(engine)


def spec_tables(engine: Engine) -> SpecTables:
    return SpecTables(engine, _SPEC_TABLES)


def spec_versions(engine: Engine) -> list[int]:
    return [state.version for table in _SPEC_TABLES.values() if (state := engine.table(table))]


def chosen(spec: SpecTables, scope: selection.Scope, problems: Problems) -> tuple[Plan, list[str]]:
    """A broken spec row stops only the runs that could have chosen it."""
    dataflows = spec.dataflows(problems)
    plan, usage = make_plan(dataflows, problems), Problems()
    keys = selection.select(plan, scope, usage)
    unreadable = set(spec.identities).difference(dataflow.identity for dataflow in dataflows)
    problems.raise_errors([*filter(scope.covers, unreadable), *(plan.datasets[key].dataflow.identity for key in keys)])
    usage.raise_errors()
    return plan, keys
