"""The embedded engine."""

__lazy_modules__ = ["flowspec.engines.embedded.workspace"]

import os
import re
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from flowspec.dialects.duckdb import string_sql
from flowspec.engines.abilities import EMBEDDED
from flowspec.engines.embedded.scans import files_sql
from flowspec.engines.embedded.session import Session
from flowspec.engines.embedded.workspace import EmbeddedWorkspace
from flowspec.engines.lake.store import Lake
from flowspec.plan.difference import DELETED
from flowspec.runner.engine import FlowFailed, Mark, Staged
from flowspec.spec.places import Places
from flowspec.spec.types import BOOLEAN, columns_from_json

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# Without a pool of blocks, each step of a large batch waits for the system to give back what the one before let go.
_POOL_BYTES = "least(parse_formatted_bytes(current_setting('memory_limit')) // 8, 1000000000)"


class EmbeddedEngine(Lake):
    abilities = EMBEDDED

    def __init__(
        self, places: Places, *, timezone: str, memory_limit: str | None = None, workers: int | None = None
    ) -> None:
        super().__init__(places)
        # A small table spends half its time waiting, for the disk or for Python.
        self.workers = workers or min(2 * (os.cpu_count() or 1), 8)
        self._timezone = timezone
        self._memory_limit = memory_limit
        self._scratch = tempfile.TemporaryDirectory(prefix="flowspec-")
        self._database: DuckDBPyConnection | None = None
        self._sessions: set[Session] = set()
        self._lock = threading.Lock()
        self._is_interrupted = False

    def _connect(self) -> "DuckDBPyConnection":
        import duckdb

        database = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "preserve_insertion_order": False,
                "temp_directory": self._scratch.name,
                **({"memory_limit": self._memory_limit} if self._memory_limit else {}),
            }
        )
        database.execute(f"SET GLOBAL TimeZone = {string_sql(self._timezone)}")
        database.execute(f"SET block_allocator_memory = {_POOL_BYTES} || 'B'")
        return database

    @contextmanager
    def _session(self) -> Iterator[Session]:
        # Imported late, so that a run with nothing new does not wait for it.
        import duckdb

        try:
            with self._lock:
                if self._is_interrupted:
                    raise FlowFailed("The run was interrupted.")
                self._database = self._database or self._connect()
                session = Session(self._database.cursor(), Path(self._scratch.name))
                session.reach(self._root)
                self._sessions.add(session)
            try:
                session.connection.execute("SET enable_progress_bar = false")
                yield session
            finally:
                with self._lock:
                    self._sessions.remove(session)
                session.close()
        except duckdb.OutOfMemoryException:
            raise FlowFailed("DuckDB ran out of memory. Raise --memory-limit, or lower --workers.") from None
        except duckdb.Error as error:
            raise FlowFailed(re.sub(r"^[\w ]+ Error: ", "", str(error)).split("\n\n")[0]) from None

    @contextmanager
    def workspace(self) -> Iterator[EmbeddedWorkspace]:
        with self._session() as session:
            yield EmbeddedWorkspace(session, self)

    def publish(self, staged: Staged, mark: Mark) -> None:
        if staged.linked:
            self.link(staged, mark)
            return
        columns = columns_from_json(staged.columns) | ({DELETED: BOOLEAN} if staged.mode == "merge" else {})
        with self._session() as session:
            table = self.existing(staged.table)
            session.reach(table.location)
            self.copy(staged, session.rows(files_sql(table, staged.files, columns)), mark)

    def interrupt(self) -> None:
        with self._lock:
            self._is_interrupted = True
            for session in self._sessions:
                session.connection.interrupt()

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._scratch.cleanup()
