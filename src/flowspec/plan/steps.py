"""A flow's steps as queries over relations that the caller names."""

from collections.abc import Iterable, Mapping

from sqlglot import exp

from flowspec.plan.fragments import Parser, columns_read, is_aggregate, is_generator, is_volatile, mention, tree_of
from flowspec.plan.graph import Dataset, Query, Select
from flowspec.spec import sql
from flowspec.spec.types import by_folded_name


def query(step: Query, relations: Mapping[str, str]) -> exp.Expr:
    return sql.with_tables(
        sql.query(step.sql), lambda table: sql.to_spark(sql.name(relations[step.inputs[mention(table)]]))
    )


def selected(step: Select, rows: str) -> exp.Select:
    return sql.select(map(sql.select_item, step.items) if step.items else [exp.Star()], rows)


def keeps_row_count(step: Select) -> bool:
    """Whether its select list gives one row for each that it reads.

    >>> [keeps_row_count(Select("", "", (item,))) for item in ("upper(a) AS b", "explode(a) AS b", "1 + max(a)")]
    [True, False, False]
    """
    trees = (tree_of(sql.select_item, item) for item in step.items)
    return all(tree and not any(is_aggregate(node) or is_generator(node) for node in tree.walk()) for tree in trees)


def filtered(step: Select, rows: str, input_columns: Iterable[str], selected_columns: Iterable[str]) -> exp.Select:
    """The select list with its filters, which may also read the input columns that it leaves out."""
    names = list(selected_columns)
    unselected = by_folded_name(input_columns).keys() - by_folded_name(names).keys()
    carried = sorted(unselected & set().union(*map(columns_read, step.where)))
    wide = selected(step, rows).select(*map(sql.column, carried), copy=False)
    return sql.select(map(sql.column, names), wide, sql.all_of(map(sql.expression, step.where)))


def depends_on_time(dataset: Dataset) -> bool:
    """Whether its result can change while its inputs do not."""
    texts: list[tuple[Parser, str]] = [(sql.expression, rule.predicate) for rule in dataset.dataflow.quality.rules]
    for step in dataset.steps():
        if isinstance(step, Query):
            texts.append((sql.query, step.sql))
        elif isinstance(step, Select):
            texts += [(sql.select_item, text) for text in (*step.items, *step.where)]
    # Nothing tells whether the user's function has changed.
    return bool(dataset.dataflow.custom_transform) or any(is_volatile(parser, text) for parser, text in texts)
