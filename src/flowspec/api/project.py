"""A lake and its settings, with a method for each command."""

__lazy_modules__ = [
    "flowspec.api.inspection",
    "flowspec.api.queries",
    "flowspec.api.rehearsal",
    "flowspec.api.testing.running",
    "flowspec.dialects.warehouse",
    "flowspec.onboarding.dictionaries",
    "flowspec.onboarding.reader",
]

import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from flowspec.api.control import Control, Preview, planned_state
from flowspec.api.engines import open_engine
from flowspec.api.ingestion import Ingested, fed_with
from flowspec.api.inspection import Lineage, lineage_of, rendered
from flowspec.api.metadata import Metadata, Onboarding, Paths, Request, Validation
from flowspec.api.queries import QueryResult, run_query
from flowspec.api.rehearsal import rehearse
from flowspec.api.runs import Runs, chosen, context_of, controlled, spec_tables, spec_versions
from flowspec.api.settings import Options, settings_from
from flowspec.api.testing.running import Verdict, run_tests
from flowspec.control import approvals
from flowspec.control.approvals import Approval, Review
from flowspec.control.changes import Report
from flowspec.control.records import Record
from flowspec.control.state import State
from flowspec.dialects.warehouse import dialect_named
from flowspec.onboarding.dictionaries import described
from flowspec.onboarding.reader import read_document
from flowspec.plan import selection
from flowspec.plan.build import make_plan
from flowspec.plan.graph import Plan
from flowspec.plan.lineage import Direction
from flowspec.runner import upkeep
from flowspec.runner.context import Given, Repair
from flowspec.runner.engine import Engine
from flowspec.runner.lock import lake_lock
from flowspec.runner.report import RunReport
from flowspec.runner.schedule import LoadsItself, Progress, run_plan
from flowspec.runner.upkeep import Upkeep
from flowspec.spec.model import LAYERS
from flowspec.spec.problems import NOWHERE, FlowspecError, Problem, Problems

if TYPE_CHECKING:
    from flowspec.catalog.site import Site

type Names = str | Iterable[str]


class Project:
    """Bad metadata or usage raises `FlowspecError` and writes nothing. A failed flow is in the run's report."""

    def __init__(self, *, progress: Progress | None = None, **options: Unpack[Options]) -> None:
        self.settings = settings_from(options)
        self.progress = progress or Progress()

    @property
    def _metadata(self) -> Metadata:
        return Metadata(self.settings, self.progress.waiting_for_lock)

    def validate(self, *paths: Paths) -> Validation:
        """Finds every problem in metadata files, with no data and no engine."""
        problems = Problems()
        dataflows = self._metadata.with_sources(self._metadata.read(paths, problems), problems)
        plan = make_plan(dataflows, problems)
        rehearse(plan, problems)
        return Validation(dataflows, problems.found())

    def onboard(
        self,
        *paths: Paths,
        overwrite: bool = False,
        layer: Names = (),
        version: str | None = None,
        author: str | None = None,
        adopt: bool = False,
    ) -> Onboarding:
        """Checks the files together with what the spec tables hold, and then merges them in or replaces it."""
        problems = Problems()
        layers = selection.parse_layers(_list(layer), problems) or LAYERS
        dataflows = [dataflow for dataflow in self._metadata.read(paths, problems) if dataflow.layer in layers]
        if not dataflows and not problems.errors():
            problems.error(NOWHERE, "no-flows", "The files declare no table in that layer.", "Check --layer.")
        with open_engine(self.settings) as engine:
            request = Request(dataflows, self._metadata.audit(author, version), layers if overwrite else (), adopt)
            return self._metadata.onboard(engine, request, problems)

    def run(
        self,
        *paths: Paths,
        layer: Names = (),
        group: Names = (),
        select: Names = (),
        target_only: bool = False,
        full_refresh: bool = False,
        force: bool = False,
    ) -> RunReport:
        """Builds what the spec tables say. Paths, if given, are onboarded first."""
        started, scope = time.perf_counter(), _scope(layer, group, select, target_only)
        with open_engine(self.settings) as engine:
            report = self._runs(engine, paths, scope, full_refresh).once(full_refresh=full_refresh, force=force)
        report.seconds = time.perf_counter() - started
        return report

    def run_continuously(
        self,
        *paths: Paths,
        layer: Names = (),
        group: Names = (),
        select: Names = (),
        target_only: bool = False,
        interval: float = 1.0,
        stop: threading.Event | None = None,
    ) -> Iterator[RunReport]:
        """Yields a report whenever a round has had something to do. Once `stop` is set, it ends after its batches."""
        scope = _scope(layer, group, select, target_only)
        with open_engine(self.settings) as engine:
            yield from self._runs(engine, paths, scope).continuously(interval, stop or threading.Event())

    def _runs(self, engine: Engine, paths: Sequence[Paths], scope: selection.Scope, full_refresh: bool = False) -> Runs:
        notices: Sequence[Problem] = ()
        if paths or self.settings.sources:
            problems = Problems()
            dataflows = self._metadata.read(paths, problems) if paths else []
            done = self._metadata.onboard(
                engine, Request(dataflows, self._metadata.audit(), scope=scope, full_refresh=full_refresh), problems
            )
            notices = done.notices if done.changes.added or done.changes.changed else ()
        return Runs(engine, self.settings, self.progress, scope, notices)

    def ingest(
        self,
        data: Any,
        dictionary: Paths | Mapping[str, Any],
        *,
        table: str | None = None,
        batch_id: str | None = None,
        validate_constraints: bool = True,
    ) -> Ingested:
        """Onboards a data dictionary, and loads a Spark DataFrame, an Arrow stream or files into its table."""
        problems = Problems()
        if isinstance(dictionary, Mapping):
            dataflows = read_document(dictionary, self._metadata.files(problems), self.settings.env)
        else:
            dataflows = self._metadata.read([dictionary], problems)
        dataflow = described(dataflows, table, NOWHERE, problems)
        problems.raise_errors()
        assert dataflow
        dataset = fed_with(dataflow, data, self.settings.places, validate_constraints=validate_constraints)
        with open_engine(self.settings) as engine:
            scope = selection.Scope(tables=[dataset.key], target_only=True)
            given = Given(data, None if batch_id is None else str(batch_id))
            self._metadata.onboard(
                engine, Request(dataflows, self._metadata.audit(), scope=scope, is_fed=True), problems
            )
            with lake_lock(self.settings.lake, self.progress.waiting_for_lock):
                plan, _ = chosen(spec_tables(engine), scope, Problems())
                with controlled(engine, self.settings, plan, scope) as report:
                    fed = Plan([replace(plan.datasets[dataset.key], dataflow=dataset.dataflow, flows=dataset.flows)])
                    context = context_of(engine, self.settings, given=given)
                    report.outcomes = run_plan(fed, [dataset.key], context, self.progress)
                return Ingested.of(report.outcomes[0])

    def replay(self, table: str, *, repairs: Mapping[str, str] | None = None, where: str | None = None) -> RunReport:
        """Judges a table's quarantined rows again, and runs it and all that reads it. `repairs` are Spark SQL."""
        started, problems = time.perf_counter(), Problems()
        with open_engine(self.settings) as engine:
            plan = self._lake_plan(engine, "replay")
            named = selection.table_named(plan, table, problems)
            problems.raise_errors()
            key = plan.writers[str(named)].key
            runs = self._runs(engine, (), selection.Scope(tables=plan.with_downstreams(key), target_only=True))
            report = runs.once(replays={key: Repair(repairs or {}, where)})
        report.seconds = time.perf_counter() - started
        return report

    def maintain(
        self, *, layer: Names = (), group: Names = (), select: Names = (), retain_hours: int | None = None
    ) -> list[Upkeep]:
        """Compacts, clusters and vacuums. A table is not vacuumed while a stream has yet to read its old versions."""
        problems = Problems()
        with open_engine(self.settings) as engine:
            plan = self._lake_plan(engine, "maintain")
            keys = selection.select(plan, _scope(layer, group, select, bool(select)), problems)
            problems.raise_errors()
            with lake_lock(self.settings.lake, self.progress.waiting_for_lock):
                return list(upkeep.maintain(engine, plan, keys, self.settings.lake, retain_hours))

    def _lake_plan(self, engine: Engine, command: str) -> Plan:
        if isinstance(engine, LoadsItself):
            raise FlowspecError(f"{command} works on Delta tables, and not in a warehouse.")
        return self._metadata.plan(engine, ())

    def catalog(self, *paths: Paths, out: Paths = "catalog", rows: int = 0) -> Path:
        """Writes the site, of the files or else of the spec tables, and returns its first page."""
        return self.site(*paths, rows=rows).write(Path(out))

    def site(self, *paths: Paths, rows: int = 0, is_served: bool = False) -> "Site":
        """A spec row with an error is shown as such. A file with one raises."""
        from flowspec.api.catalog import catalog_of, needing_the_extra

        with needing_the_extra():
            from flowspec.catalog.site import Site

        problems = Problems()
        with open_engine(self.settings) as engine:
            plan = self._metadata.unchecked_plan(engine, paths, problems, with_others=bool(spec_versions(engine)))
            problems.raise_errors(None if paths else ())
            return Site(catalog_of(plan, problems, engine, self.settings, rows), is_served=is_served)

    def test(self, *paths: Paths) -> list[Verdict]:
        """Runs the `*.test.yml` files under the paths, each test in a temporary lake."""
        return list(run_tests(paths or ["."], self.settings))

    def state(self, *paths: Paths) -> State:
        """Of the files, or else of the spec tables."""
        with open_engine(self.settings) as engine:
            return planned_state(self._metadata.plan(engine, paths))

    def plan(
        self,
        *paths: Paths,
        layer: Names = (),
        group: Names = (),
        select: Names = (),
        target_only: bool = False,
        full_refresh: bool = False,
        against: Paths | None = None,
        deployed: bool = False,
    ) -> Preview:
        """What a run would change, and whether it may. `against` is a state file, in place of what is applied."""
        scope, before = _scope(layer, group, select, target_only), State.load(Path(against)) if against else None
        with open_engine(self.settings) as engine:
            plan = self._metadata.plan(engine, paths, with_others=not (against or deployed))
        return Control(self.settings, deployed=deployed).preview(plan, scope, full_refresh=full_refresh, against=before)

    def approve(self, report: Report | Paths, *, by: str, note: str = "", reject: bool = False) -> Path:
        """Stores a decision on a plan's report, or on a file that holds one."""
        return approvals.store(Approval.of(_report(report), by, note, reject=reject), Control(self.settings).approvals)

    def approval_check(self, report: Report | Paths, approval: Paths | None = None) -> Review:
        """Against one approval's file, or else against all that are stored."""
        if approval:
            return approvals.review(_report(report), [Path(approval)])
        return Control(self.settings).review(_report(report))

    def history(
        self,
        *,
        table: str | None = None,
        status: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        limit: int = 50,
    ) -> list[Record]:
        """The newest first. With a table, the runs that did something to it, and `status` may be its own."""

        def is_wanted(record: Record) -> bool:
            own = {each.status for key, each in record.outcomes.items() if f".{key}".endswith(f".{table}".lower())}
            return bool(not table or own - {"unchanged"}) and status in (None, record.status, *own)

        return list(islice(filter(is_wanted, Control(self.settings).records.newest_first(since, until)), limit))

    def prune_history(self, until: datetime) -> int:
        return Control(self.settings).records.prune(until)

    def lineage(self, *paths: Paths, of: Names = (), direction: Direction = "both", columns: bool = False) -> Lineage:
        """Of the files, or else of the spec tables. `of` names tables or columns to follow."""
        with open_engine(self.settings) as engine:
            return lineage_of(self._metadata.plan(engine, paths), _list(of), direction, columns=columns)

    def sql(
        self, *paths: Paths, layer: Names = (), group: Names = (), select: Names = (), target_only: bool = False
    ) -> str:
        """The DDL and the load SQL, in the dialect of the settings."""
        problems, dialect = Problems(), dialect_named(self.settings.sql_dialect or "duckdb")
        with open_engine(self.settings) as engine:
            plan = self._metadata.plan(engine, paths)
            keys = selection.select(plan, _scope(layer, group, select, target_only), problems)
            problems.raise_errors()
            return "".join(rendered(plan, keys, dialect, self.settings, engine)).rstrip() + "\n"

    def query(self, sql: str) -> QueryResult:
        """Runs Spark SQL over the lake's tables, or the warehouse's."""
        with open_engine(self.settings) as engine:
            return run_query(engine, sql)


def ingest(
    data: Any,
    dictionary: Paths | Mapping[str, Any],
    *,
    table: str | None = None,
    batch_id: str | None = None,
    validate_constraints: bool = True,
    **options: Unpack[Options],
) -> Ingested:
    """`Project.ingest` in one call. A Spark DataFrame is loaded by its own session."""
    options.setdefault("spark", getattr(data, "sparkSession", None))
    return Project(**options).ingest(
        data, dictionary, table=table, batch_id=batch_id, validate_constraints=validate_constraints
    )


def _report(report: Report | Paths) -> Report:
    return report if isinstance(report, Report) else Report.load(Path(report))


def _scope(layer: Names, group: Names, select: Names, target_only: bool) -> selection.Scope:
    problems = Problems()
    layers = selection.parse_layers(_list(layer), problems)
    problems.raise_errors()
    return selection.Scope(layers, _list(group), _list(select), target_only)


def _list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
