"""Change data as SQL.

No event is forgotten, and a key's rows are always worked out from all of its events. So the table depends on the set
of events alone, and not on their order, their batching or their being delivered twice.
"""

from collections.abc import Iterable, Mapping, Sequence

from sqlglot import exp

from flowspec.plan.difference import comparable
from flowspec.plan.fragments import columns_read, function_name, tree_of
from flowspec.plan.graph import Provenance
from flowspec.spec import sql
from flowspec.spec.grammar import Digest
from flowspec.spec.model import Cdc
from flowspec.spec.problems import Located, origin_of
from flowspec.spec.types import Columns, Struct, Type, by_folded_name

START, END = "__START_AT", "__END_AT"
SEQUENCE, OPERATION = "__sequence", "__operation"
UPSERT, DELETE, TRUNCATE = 0, 1, 2


def sequence_parts(cdc: Cdc) -> list[str]:
    """
    >>> sequence_parts(Cdc(keys=("id",), scd_type=1, sequence_by="day, meta.n"))
    ['day', 'meta.n']
    """
    if not cdc.sequence_by:
        return []
    tree = tree_of(sql.expression, cdc.sequence_by) or tree_of(sql.expression, f"struct({cdc.sequence_by})")
    if not tree or not (isinstance(tree, exp.Struct) or function_name(tree) == "struct"):
        return [cdc.sequence_by]
    return [Located(sql.to_spark(part), origin_of(cdc.sequence_by)) for part in tree.expressions]


def basis(cdc: Cdc) -> dict[str, str]:
    """What cannot change without a full refresh."""
    return {
        "kind": f"SCD type {cdc.scd_type}",
        "CDC keys": ", ".join(sorted(key.lower() for key in cdc.keys)),
        "sequence": ", ".join(part.replace("`", "").strip().lower() for part in sequence_parts(cdc)),
    }


def renamed_basis(before: Mapping[str, str], renames: Mapping[str, str]) -> dict[str, str]:
    """A sequence of several columns is stored under their names, and so cannot follow a rename."""
    if "CDC keys" not in before:
        return dict(before)
    keys = sorted(renames.get(key, key).lower() for key in before["CDC keys"].split(", "))
    ordering = renames.get(before["sequence"], before["sequence"]).lower()
    return {**before, "CDC keys": ", ".join(keys), "sequence": ordering}


def sequence(cdc: Cdc) -> exp.Expr:
    values = [sql.expression(part) for part in sequence_parts(cdc)]
    if len(values) == 1:
        return values[0]
    trees = [value.this.this for value in values]
    names = [tree.name if isinstance(tree, exp.Column) else f"col{n}" for n, tree in enumerate(trees, 1)]
    return sql.named_struct(zip(names, values, strict=True))


def lacks_sequence(cdc: Cdc) -> exp.Expr:
    return sql.any_of(sql.is_null(sql.expression(part)) for part in sequence_parts(cdc))


def _holds(predicate: str | None) -> exp.Expr:
    return sql.call("coalesce", sql.expression(predicate), exp.false()) if predicate else exp.false()


def events_without(cdc: Cdc, columns: set[str]) -> exp.Expr | None:
    """The events that need not have these columns: a delete has only its key and sequence, a truncate no key."""
    beyond_sequence = columns.difference(*map(columns_read, sequence_parts(cdc)))
    exempt = [cdc.apply_as_truncates] if beyond_sequence else []
    exempt += [cdc.apply_as_deletes] if beyond_sequence - {key.lower() for key in cdc.keys} else []
    return sql.any_of(map(_holds, filter(None, exempt))) if any(exempt) else None


def chosen(names: Iterable[str], only: Sequence[str], but: Sequence[str]) -> list[str]:
    wanted, unwanted = by_folded_name(only), by_folded_name(but)
    return [name for name in names if (not only or name.lower() in wanted) and name.lower() not in unwanted]


def events(cdc: Cdc, rows: str, columns: Iterable[str]) -> exp.Select:
    """Rows as they are kept: the table's columns, then the sequence and the operation."""
    operation = sql.template(
        f"CASE WHEN :truncates THEN {TRUNCATE} WHEN :deletes THEN {DELETE} ELSE {UPSERT} END",
        truncates=_holds(cdc.apply_as_truncates),
        deletes=_holds(cdc.apply_as_deletes),
    )
    # Bounds that come from an upstream SCD 2 table make way for this table's own.
    left_out = (*cdc.except_column_list, *((START, END) if cdc.scd_type == 2 else ()))
    kept = map(sql.column, chosen(columns, cdc.column_list, left_out))
    return sql.select([*kept, sql.named(sequence(cdc), SEQUENCE), sql.named(operation, OPERATION)], rows)


def table_columns(cdc: Cdc, events: Columns) -> dict[str, Type]:
    """The columns of the table that kept events make."""
    bounds = dict.fromkeys([START, END] if cdc.scd_type == 2 else [], events[SEQUENCE])
    return {name: kind for name, kind in events.items() if name not in (SEQUENCE, OPERATION)} | bounds


def as_upserts(versions: str, columns: Columns) -> exp.Select:
    """The inverse of `History.regular_rows`: each row of an SCD 2 table as the event that started it."""
    own = [sql.column(name) for name in columns if name not in (START, END)]
    marks = [sql.named(sql.column(START), SEQUENCE), sql.named(exp.Literal.number(UPSERT), OPERATION)]
    return sql.select([*own, *marks], versions)


class History:
    """Queries over kept events, which have the given columns. Each reads a relation that the caller names."""

    def __init__(self, cdc: Cdc, columns: Columns, provenance: Provenance) -> None:
        self.cdc = cdc
        self.columns = columns
        self.provenance = provenance
        self.table_columns = [name for name in columns if name not in (SEQUENCE, OPERATION)]
        self.keys = chosen(self.table_columns, cdc.keys, ())
        self.payload = chosen(self.table_columns, (), cdc.keys)
        self.place = [*self.keys, SEQUENCE]
        self.row_identity = [*self.keys, START] if cdc.scd_type == 2 else self.keys
        tracked = chosen(self.payload, cdc.track_history_column_list, cdc.track_history_except_column_list)
        self.tracked = tracked if cdc.track_history_column_list else chosen(tracked, (), sorted(provenance.columns))
        only, but = cdc.ignore_null_updates_column_list, cdc.ignore_null_updates_except_column_list
        self.filled = chosen(self.payload, only, but) if cdc.ignore_null_updates or only or but else []
        """The columns in which NULL stands for the value before."""

    def touched_keys(self, events: str) -> exp.Select:
        return sql.select(map(sql.column, self.keys), events).distinct(copy=False)

    def deletes(self, events: str) -> exp.Select:
        return sql.select([exp.Star()], events, sql.template(f"{OPERATION} = {DELETE}"))

    def truncates(self, events: str) -> exp.Select:
        return sql.select([exp.Star()], events, sql.template(f"{OPERATION} = {TRUNCATE}"))

    def of_keys(self, events: str, keys: str) -> exp.Query:
        """The events that bear on some keys."""
        own = sql.matching(events, keys, self.keys).where(sql.template(f"{OPERATION} <> {TRUNCATE}"), copy=False)
        return own if self.cdc.scd_type == 2 else sql.union_all([own, self.truncates(events)])

    def repeats(self, events: str) -> exp.Select:
        """Each key and sequence that more than one event has."""
        return self._groups(events, sql.template("count(*) > 1"))

    def ties(self, events: str) -> exp.Select:
        """Each key and sequence at which events say different things."""
        says = sql.named_struct([("operation", sql.column(OPERATION)), ("payload", self._content(self._said()))])
        return self._groups(events, sql.template("count(DISTINCT :says) > 1", says=says))

    def _groups(self, events: str, having: exp.Expr) -> exp.Select:
        groups = sql.select(map(sql.column, self.place), events, sql.template(f"{OPERATION} <> {TRUNCATE}"))
        return groups.group_by(*map(sql.column, self.place), copy=False).having(having, copy=False)

    def settled(self, events: str) -> exp.Select:
        """One event for each key and sequence. A delete wins, or else the greatest by its columns in name order."""
        said = sorted(self._said(), key=str.lower)
        provenance = self.provenance.columns | self.provenance.rescued
        about_file = sorted(name for name in self.payload if name.lower() in provenance)
        values = [sql.column(OPERATION), *map(self._comparable, said)]
        values += [comparable(sql.column(name), self.columns[name]) for name in about_file]
        is_truncate = sql.template(f"{OPERATION} = {TRUNCATE}")
        rank = exp.Window(
            this=sql.call("row_number"),
            partition_by=[*map(sql.column, self.place), is_truncate],
            order=exp.Order(expressions=[exp.Ordered(this=value, desc=True, nulls_first=False) for value in values]),
        )
        ranked = sql.select([exp.Star(), sql.named(rank, "__rank")], events)
        return sql.select(map(sql.column, self.columns), ranked, sql.template("__rank = 1"))

    def rows(self, settled: str) -> exp.Select:
        """The table's rows, from events with no two at one key and sequence."""
        live = sql.select([exp.Star()], settled)
        if self.cdc.scd_type == 1:
            cut = sql.select([sql.template(f"max({SEQUENCE})")], self.truncates(settled)).subquery(copy=False)
            condition = f"{OPERATION} <> {TRUNCATE} AND coalesce({SEQUENCE} >= :cut, true)"
            live = live.where(sql.template(condition, cut=cut), copy=False)
        live = self._with_nulls_filled(live)
        return self._versions(live) if self.cdc.scd_type == 2 else self._latest(live)

    def irregular_keys(self, events: str) -> exp.Select:
        """In SCD 2, at least those keys that have two events in a row with one sequence, or with nothing changed."""
        digest = Digest(expressions=[sql.column(OPERATION), *map(self._comparable, self.tracked)])
        brief = sql.select([*map(sql.column, self.place), sql.named(digest, "__digest")], events)
        is_repeated = sql.any_of(self._stays(sql.column(name)) for name in (SEQUENCE, "__digest"))
        flagged = sql.select([*map(sql.column, self.keys), sql.named(is_repeated, "__repeated")], brief)
        return sql.select(map(sql.column, self.keys), flagged, sql.column("__repeated")).distinct(copy=False)

    def regular_rows(self, events: str) -> exp.Select:
        """As `rows` for all other keys, in half the time: each upsert is a version, which the next event ends."""
        bounds = sql.named(sql.column(SEQUENCE), START), sql.named(self._next(sql.column(SEQUENCE)), END)
        return self._upserts(sql.select([exp.Star(), *bounds], events))

    def _upserts(self, bounded: exp.Select) -> exp.Select:
        names = [*self.table_columns, START, END]
        return sql.select(map(sql.column, names), bounded, sql.template(f"{OPERATION} = {UPSERT}"))

    def _latest(self, events: exp.Select) -> exp.Select:
        last = sql.named(sql.template(f"max({SEQUENCE})"), SEQUENCE)
        lasts = sql.select([*map(sql.column, self.keys), last], events.copy())
        winners = sql.matching(events, lasts.group_by(*map(sql.column, self.keys), copy=False), self.place)
        return sql.select(map(sql.column, self.table_columns), winners, sql.template(f"{OPERATION} = {UPSERT}"))

    def _versions(self, events: exp.Select) -> exp.Select:
        """A run of events that agree on what is tracked is one version: its first start, and its last values."""
        is_unchanged = sql.all_of(self._stays(self._comparable(name)) for name in self.tracked)
        # A delete's payload says nothing.
        is_same = sql.any_of([sql.template(f"{OPERATION} <> {UPSERT}"), is_unchanged])
        neighbours = [
            sql.named(self._next(sql.column(SEQUENCE)), END),
            sql.named(self._over(sql.call("min", sql.column(SEQUENCE))), "__first"),
            sql.named(sql.all_of([self._stays(sql.column(OPERATION)), is_same]), "__goes_on"),
        ]
        # Only the last event of each run is left, and it ends where the next run starts.
        ends = sql.select([exp.Star(), *neighbours], events)
        start = sql.template("coalesce(:previous, __first)", previous=self._over(sql.call("lag", sql.column(END))))
        is_last = sql.template(f"NOT __goes_on OR {END} IS NULL")
        return self._upserts(sql.select([exp.Star(), sql.named(start, START)], ends, is_last))

    def _next(self, value: exp.Expr) -> exp.Expr:
        return self._over(sql.call("lead", value))

    def _stays(self, value: exp.Expr) -> exp.Expr:
        return exp.NullSafeEQ(this=value, expression=self._next(value.copy()))

    def _with_nulls_filled(self, events: exp.Select) -> exp.Select:
        if not self.filled:
            return events
        # A delete ends a key's life, and nothing from before it fills a NULL after it.
        life = self._over(sql.template(f"sum({OPERATION})"))
        lives = sql.select([exp.Star(), sql.named(life, "__life")], events)
        items = [
            sql.named(self._last_known(sql.column(name), kind), name) if name in self.filled else sql.column(name)
            for name, kind in self.columns.items()
        ]
        return sql.select(items, lives)

    def _last_known(self, value: exp.Expr, kind: Type) -> exp.Expr:
        upserted = sql.template(f"CASE WHEN {OPERATION} = {UPSERT} THEN :value END", value=value)
        known = self._over(exp.IgnoreNulls(this=sql.call("last_value", upserted)), "__life")
        if not isinstance(kind, Struct):
            return known
        return sql.rebuilt(known, [(name, self._last_known(sql.field(value, name), of)) for name, of in kind.fields])

    def _over(self, function: exp.Expr, *also_by: str) -> exp.Expr:
        order = exp.Order(expressions=[exp.Ordered(this=sql.column(SEQUENCE), nulls_first=True)])
        return exp.Window(this=function, partition_by=[*map(sql.column, [*self.keys, *also_by])], order=order)

    def _said(self) -> list[str]:
        return chosen(self.payload, (), sorted(self.provenance.columns))

    def _content(self, names: Sequence[str]) -> exp.Expr:
        """What an upsert says, as one value. NULL for a delete, whatever its payload."""
        values = sql.named_struct([(name, self._comparable(name)) for name in names] or [("nothing", exp.true())])
        return sql.template(f"CASE WHEN {OPERATION} = {UPSERT} THEN :content END", content=values)

    def _comparable(self, name: str) -> exp.Expr:
        if name.lower() in self.provenance.rescued:
            path = sql.string(r',?"_file_path":"([^"\\]|\\.)*"\}$')
            return sql.call("regexp_replace", sql.column(name), path, sql.string("}"))
        return comparable(sql.column(name), self.columns[name])
