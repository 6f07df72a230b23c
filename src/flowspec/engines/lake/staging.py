"""How a write is to be staged, whichever engine writes its files."""

from collections.abc import Iterable
from typing import Any, Protocol

from flowspec.engines.lake.layout import CURRENT
from flowspec.plan.difference import DELETED
from flowspec.runner.engine import Staged, StagedFile, TableState, Write
from flowspec.spec.types import columns_from_json, struct, to_json


class Store(Protocol):
    def table(self, key: str) -> TableState | None: ...

    def location(self, key: str) -> str: ...

    def partitioning(self, write: Write) -> tuple[str, ...]: ...

    def can_link(self, write: Write) -> bool: ...


class Staging:
    def __init__(self, store: Store, write: Write, folder: str) -> None:
        self._write, self._folder, self._schema = write, folder, _described(write)
        self._partition_by, self.linked = store.partitioning(write), store.can_link(write)
        self.key, self.columns = write.table.name.key, columns_from_json(self._schema)
        self.rewrites_files = self.linked and write.mode == "merge"
        self.closed_by = write.closed_by if self.linked else None
        """If set, the engine adds the column `CURRENT`: whether this one is NULL."""
        self.split_by = [*self._partition_by, *[CURRENT] * bool(self.closed_by)] if self.linked else []

    def done(self, rows: int, files: Iterable[StagedFile], replaces: Iterable[StagedFile]) -> Staged:
        return Staged(
            table=self.key,
            mode=self._write.mode,
            columns=self._schema,
            partition_by=self._partition_by,
            folder=self._folder,
            rows=rows,
            files=tuple(files),
            replaces=tuple(replaces),
            identity=tuple(self._write.identity),
            linked=self.linked,
        )


def _described(write: Write) -> dict[str, Any]:
    """The table's columns in Delta's JSON form, with their comments."""
    schema: dict[str, Any] = to_json(struct({n: kind for n, kind in write.rows.columns.items() if n != DELETED}))
    comments = {name.lower(): str(comment) for name, comment in write.table.column_comments.items()}
    for field in schema["fields"]:
        if comment := comments.get(field["name"].lower()):
            field["metadata"] = {"comment": comment}
    return schema
