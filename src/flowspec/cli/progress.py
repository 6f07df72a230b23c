"""A run as it goes: a line for each table that is done and, on a terminal, what is under way."""

__lazy_modules__ = ["rich.status"]

from collections.abc import Sequence
from typing import Self

from rich.status import Status
from rich.text import Text

from flowspec.cli.console import err, say
from flowspec.plan.graph import Dataset
from flowspec.runner.report import Outcome
from flowspec.runner.schedule import Progress
from flowspec.spec.problems import listed

STYLES = {"built": "green", "unchanged": "dim", "waiting": "yellow", "failed": "bold red", "skipped": "yellow"}


class ConsoleProgress(Progress):
    def __init__(self, *, quiet: bool = False) -> None:
        self._quiet = quiet
        self._status = Status("", console=err) if err.is_terminal else None
        self._running: dict[str, None] = {}
        self._done = self._total = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._status:
            self._status.stop()

    def waiting_for_lock(self) -> None:
        say(err, "Another flowspec is writing to this lake. Waiting for it to end.")

    def planned(self, datasets: Sequence[Dataset]) -> None:
        self._done, self._total = 0, len(datasets)
        if self._status:
            self._status.start()

    def started(self, dataset: Dataset) -> None:
        self._running[dataset.key] = None
        self._update()

    def finished(self, outcome: Outcome) -> None:
        del self._running[outcome.table]
        self._done += 1
        self._update()
        if outcome.status != "unchanged" and not self._quiet:
            place = f"[{self._done}/{self._total}] "
            say(
                err,
                (place, "dim"),
                (outcome.status, STYLES[outcome.status]),
                f" {outcome.table} in {outcome.seconds:.1f} s",
            )
        if self._status and self._done == self._total:
            self._status.stop()

    def _update(self) -> None:
        if self._status:
            self._status.update(Text(f"{self._done}/{self._total}  {listed(list(self._running), 3)}"))
