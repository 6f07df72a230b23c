"""Applies a table's rules to one flow's rows, counts what becomes of them, and stops the batch if it must."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

from sqlglot import exp

from flowspec.plan.loads import BATCH_ID, OF_THE_ATTEMPT
from flowspec.plan.rules import Judgement
from flowspec.runner.constraining import Constrainer
from flowspec.runner.engine import FlowFailed, Relation, Workspace
from flowspec.runner.flow_rows import count
from flowspec.runner.report import Counts
from flowspec.runner.sources.arrival import FlowRows
from flowspec.spec import sql
from flowspec.spec.types import Columns

WHOLE_BATCH_GUARD = 20

_LOOKS_OF_RESCUED_VALUES = {
    r'":" *[-+]?[0-9][0-9. ]*,[0-9,.]+ *"': "Some rescued numbers have a comma, which may mark decimals or thousands. "
    'Declare the column as STRING and convert it in silver; on Databricks, the reader option "locale" also does it.',
    r'":" *[0-9]{1,4}[-./][0-9]{1,2}[-./][0-9]{2,4}': "Some rescued values look like dates. Say in which order day and "
    'month come with the reader option "dateFormat" or "timestampFormat", such as dd/MM/yyyy.',
    r'"_corrupt_record":': "Some records could not be parsed, and their text is in the rescued data. In a CSV file, "
    'look for a line of totals or notes, or check the reader options "sep" and "quote".',
}


@dataclass(frozen=True)
class Judged:
    rows: Relation
    accepted: exp.Query
    quarantined: exp.Query | None
    counts: Counts
    causes: Sequence[str]
    """Why values may have been rescued."""


def judge(workspace: Workspace, constrainer: Constrainer, flow: FlowRows, *, is_first_batch: bool) -> Judged:
    dataflow, columns = constrainer.dataflow, flow.rows.columns
    rules = Judgement(dataflow)
    judged, flags = flow.rows, rules.flags()
    # Counted first, since a query that filters must not be the only one to read what it consumes.
    before_filter = count(workspace, flow.unfiltered) if flow.unfiltered else None
    if flags or flow.rows != flow.stored:
        judged = workspace.keep(sql.select([exp.Star(), *flags], flow.rows.name), consumed=flow.raw)
    judged = constrainer.flagged(judged, rules)

    stops, by_rule = rules.stops(), rules.by_name()
    rescued = flow.rescued_column if flow.rescued_column in columns else None
    conditions = [
        exp.true(),
        rules.superseded or exp.false(),
        rules.dropped(),
        rules.breaks("quarantine"),
        sql.is_not_null(sql.column(rescued)) if rescued else exp.false(),
        *by_rule.values(),
        *stops.values(),
    ]
    total, superseded, dropped, held, rescued_rows, *others = _count_each(workspace, judged, conditions)
    for (reason, condition), rows in zip(stops.items(), others[len(by_rule) :], strict=True):
        if rows:
            message = f"{rows:,} of {total:,} rows {reason}. Nothing of this batch was written."
            raise FlowFailed(message, _example(workspace, judged, columns, condition))
    moved = 0 if rules.copies else held
    if is_first_batch and moved == total >= WHOLE_BATCH_GUARD and not dataflow.quality.quarantine_mode:
        raise FlowFailed(
            f"All {total:,} rows of the first batch would be quarantined. Rules under expect_or_quarantine describe "
            "the bad row; put those that describe the good row under require_or_quarantine. If the rules are right, "
            'set "quarantine_mode": "move" in their file.'
        )
    is_legible = rescued_rows and not dataflow.target.encrypted
    read = flow.left_out + (total if before_filter is None else before_filter)
    counts = Counts(
        read=read,
        filtered=read - total + superseded,
        dropped=dropped,
        quarantined=moved,
        accepted=total - superseded - dropped - moved,
        copied=held - moved,
        rescued=rescued_rows,
        files=flow.files,
        violations=dict(zip(by_rule, others, strict=False)),
        rescued_columns=_rescued_columns(workspace, judged, rescued) if rescued and is_legible else {},
    )
    quarantines = any(rule.action == "quarantine" for rule in rules.rules)
    quarantined = rules.quarantined_rows(judged.name, columns) if quarantines else None
    causes = _causes(workspace, judged, rescued) if rescued and is_legible else []
    return Judged(judged, rules.accepted_rows(judged.name, columns), quarantined, counts, causes)


def _causes(workspace: Workspace, rows: Relation, rescued: str) -> list[str]:
    looks = [sql.call("regexp_like", sql.column(rescued), sql.string(look)) for look in _LOOKS_OF_RESCUED_VALUES]
    return list(compress(_LOOKS_OF_RESCUED_VALUES.values(), _count_each(workspace, rows, looks)))


def _count_each(workspace: Workspace, rows: Relation, conditions: list[exp.Expr]) -> list[int]:
    counts = (sql.named(sql.call("count_if", condition.copy()), f"n{n}") for n, condition in enumerate(conditions))
    [numbers] = workspace.fetch(sql.select(counts, rows.name))
    return [int(number or 0) for number in numbers]


def _example(workspace: Workspace, rows: Relation, columns: Columns, condition: exp.Expr) -> str:
    values = sql.select(map(sql.column, columns), rows.name, condition.copy()).limit(1, copy=False)
    row = sql.named_struct((name, sql.column(name)) for name in columns if name not in (BATCH_ID, *OF_THE_ATTEMPT))
    [(text,)] = workspace.fetch(sql.select([sql.call("to_json", row)], values))
    return str(text)


def _rescued_columns(workspace: Workspace, rows: Relation, rescued: str) -> dict[str, int]:
    keys = sql.named(sql.template("explode(json_object_keys(:data))", data=sql.column(rescued)), "name")
    names = sql.select([keys], rows.name, sql.is_not_null(sql.column(rescued)))
    totals = sql.select([sql.column("name"), sql.template("count(*)")], names, sql.template("name <> '_file_path'"))
    ranked = totals.group_by(sql.column("name"), copy=False).order_by("2 DESC", "1", dialect=sql.SPARK, copy=False)
    return dict(workspace.fetch(ranked.limit(100, copy=False)))
