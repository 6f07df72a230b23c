"""From files and spec tables to dataflows and plans, and from files into the spec tables."""

__lazy_modules__ = ["flowspec.onboarding.dictionaries", "flowspec.onboarding.reader"]

import getpass
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from flowspec.api.control import Control
from flowspec.api.runs import onboarded, spec_tables, spec_versions
from flowspec.api.settings import Settings
from flowspec.onboarding.dictionaries import with_sources
from flowspec.onboarding.files import MetadataFiles
from flowspec.onboarding.reader import read_files
from flowspec.onboarding.spec_tables import Audit, Onboarded, SpecTables
from flowspec.plan import selection
from flowspec.plan.build import make_plan
from flowspec.plan.graph import Plan
from flowspec.runner.engine import Engine
from flowspec.runner.load import how_to_feed
from flowspec.runner.lock import lake_lock
from flowspec.spec.model import Dataflow, Layer
from flowspec.spec.problems import FlowspecError, Problem, Problems

type Paths = str | Path


@dataclass(frozen=True)
class Validation:
    dataflows: Sequence[Dataflow]
    problems: Sequence[Problem]

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "error"]

    @property
    def ok(self) -> bool:
        return not self.errors


@dataclass(frozen=True)
class Onboarding:
    changes: Onboarded
    notices: Sequence[Problem] = field(default_factory=list)


@dataclass(frozen=True)
class Request:
    dataflows: Sequence[Dataflow]
    audit: Audit
    replacing: Sequence[Layer] = ()
    adopt: bool = False
    scope: selection.Scope | None = None
    """What is to be run afterwards."""
    full_refresh: bool = False
    is_fed: bool = False
    """The caller has rows for it."""


class Metadata:
    def __init__(self, settings: Settings, on_wait: Callable[[], None]) -> None:
        self._settings, self._on_wait = settings, on_wait

    def read(self, paths: Sequence[Paths], problems: Problems) -> list[Dataflow]:
        if not paths:
            raise FlowspecError("Name at least one onboarding file, or a folder that has some.")
        return read_files(paths, self._settings.env, self._settings.vars, self._settings.places, problems)

    def files(self, problems: Problems) -> MetadataFiles:
        return MetadataFiles(self._settings.places, self._settings.vars, problems)

    def with_sources(self, dataflows: list[Dataflow], problems: Problems) -> list[Dataflow]:
        return with_sources(dataflows, self._settings.sources, self.files(problems))

    def plan(self, engine: Engine, paths: Sequence[Paths], *, with_others: bool = False) -> Plan:
        problems = Problems()
        plan = self.unchecked_plan(engine, paths, problems, with_others=with_others)
        problems.raise_errors()
        return plan

    def unchecked_plan(self, engine: Engine, paths: Sequence[Paths], problems: Problems, *, with_others: bool) -> Plan:
        """`with_others` adds the onboarded flows of the groups that the files do not have."""
        dataflows = self.read(paths, problems) if paths else onboarded(engine, self._settings).dataflows(problems)
        if paths and with_others:
            named, groups = {flow.identity for flow in dataflows}, {flow.group for flow in dataflows}
            held = spec_tables(engine).after(dataflows, ())
            dataflows = [flow for flow in held if flow.identity in named or flow.group not in groups]
        return make_plan(self.with_sources(dataflows, problems), problems)

    def onboard(self, engine: Engine, request: Request, problems: Problems) -> Onboarding:
        def checked() -> tuple[SpecTables, list[Dataflow]]:
            spec, named = spec_tables(engine), {dataflow.identity for dataflow in request.dataflows}
            held = spec.after(request.dataflows, request.replacing)
            fed = self.with_sources(held, problems)
            plan = make_plan(fed, problems)
            if not request.adopt:
                spec.check_adoption(problems)
            keys = selection.select(plan, request.scope, problems) if request.scope and not problems.errors() else []
            for dataset in (plan.datasets[key] for key in keys if not request.is_fed):
                if dataset.has_no_source and dataset.dataflow.identity in named and not engine.table(dataset.key):
                    name = dataset.dataflow.target.name
                    problems.error(name.table, "no-source", f"{name} has no source.", how_to_feed(dataset))
            problems.raise_errors()
            if request.scope:
                # Changes that may not run must not reach the spec tables, where they would stop every later run.
                Control(self._settings).gate(plan, request.scope, full_refresh=request.full_refresh)
            return spec, [new for old, new in zip(held, fed, strict=True) if new is not old or new.identity in named]

        # Taking the lock creates the lake, which bad metadata must not do. So check first, and again if overtaken.
        versions, found = spec_versions(engine), checked()
        with lake_lock(self._settings.lake, self._on_wait):
            spec, dataflows = found if spec_versions(engine) == versions else checked()
            return Onboarding(spec.onboard(dataflows, request.audit, request.replacing), problems.found())

    def audit(self, author: str | None = None, version: str | None = None) -> Audit:
        return Audit(self._settings.env, author or getpass.getuser(), version)
