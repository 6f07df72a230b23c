"""Delta tables, read whole or from the version that a stream has got to."""

from copy import copy

from flowspec.plan.evolution import Migration, fitted
from flowspec.plan.graph import Read
from flowspec.runner.engine import FlowFailed, Relation, SourceChanged, TableState, Workspace
from flowspec.runner.ledger import Ledger, Position, Rewrite
from flowspec.runner.sources.arrival import Arrival, FlowRows, Inquiry
from flowspec.runner.sources.file_rows import check_required
from flowspec.spec import sql
from flowspec.spec.types import columns_from_json


def table_arrival(inquiry: Inquiry) -> Arrival:
    read, name = inquiry.read, inquiry.read.source.delta_table
    assert name
    if not (table := inquiry.context.engine.table(name.key)):
        raise FlowFailed(f"It reads {name.key}, which does not exist. Build that first, or mend the name.")
    before = inquiry.before.streams.get(name.key) if inquiry.streams else None
    if before and (before.id != table.id or before.at > table.version):
        raise SourceChanged(f"It streams from {name.key}, which has been deleted and built again.")
    after = before.at if before else start_of(read, table) if inquiry.streams else None

    def rows(workspace: Workspace) -> FlowRows:
        found = _rows(workspace, read, table, after, _rewrites(inquiry, table, after))
        check_required(read, list(found.columns), str(name))
        return FlowRows(found, stored=None if read.source.is_on("readChangeFeed") else found)

    arrival = Arrival(rows, (table.id, after, table.version))
    if inquiry.streams:
        arrival.positions[name.key] = Position(table.id, table.version)
        arrival.has_news = before != arrival.positions[name.key]
    return arrival


def start_of(read: Read, table: TableState) -> int | None:
    """The version that a new stream goes on from. None if it begins with the table as it is."""
    start = (read.source.option("startingVersion") or "").strip().lower()
    if start and start != "latest" and not start.isdecimal():
        raise FlowFailed(f'startingVersion must be a number or "latest", not "{start}".')
    if start.isdecimal() and int(start) > table.version + 1:
        raise FlowFailed(f"startingVersion is {start}, and {table.key} has only got to version {table.version}.")
    return None if not start else table.version if start == "latest" else int(start) - 1


def _rewrites(inquiry: Inquiry, table: TableState, after: int | None) -> list[tuple[Rewrite, int]]:
    """The migrations that a stream has still to pass, each with the version that it made."""
    owner = inquiry.context.owners.get(table.key)
    last = Ledger(inquiry.context.places.lake, owner).last() if owner and after is not None else None
    if not last or after is None:
        return []
    own = [rewrite for rewrite in last.rewrites if rewrite.table_id == table.id and rewrite.before >= after]
    return [(each, each.after or table.version) for each in own if each.after or table.has(last.mark)]


def _rows(
    workspace: Workspace, read: Read, table: TableState, after: int | None, rewrites: list[tuple[Rewrite, int]]
) -> Relation:
    if read.source.is_on("readChangeFeed"):
        for rewrite, made in rewrites:
            if after != rewrite.before:
                raise SourceChanged(f"{table.key} was migrated before all of its change feed had been read.")
            after = made
        return workspace.read_change_feed(table, after)
    if after is None:
        return workspace.read_table(table)
    parts, skip_changes = [], read.source.is_on("skipChangeCommits")
    for rewrite, made in rewrites:
        parts.append(workspace.read_appended(_before(rewrite, table), after, skip_changes=skip_changes))
        renaming = Migration(rewrite.renamed, {}, ())
        parts = [workspace.define(sql.select(renaming.select_list(part.columns), part.name)) for part in parts]
        after = made
    rows = workspace.read_appended(table, after, skip_changes=skip_changes)
    queries = (sql.select(fitted(part.columns, rows.columns), part.name) for part in (*parts, rows))
    return workspace.define(sql.union_all(queries)) if parts else rows


def _before(rewrite: Rewrite, table: TableState) -> TableState:
    earlier, schema = copy(table), rewrite.stored_schema
    vars(earlier).update(version=rewrite.before, schema=schema, columns=columns_from_json(schema))
    return earlier
