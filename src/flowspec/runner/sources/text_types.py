"""The types that columns of text turn out to have."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from sqlglot import exp

from flowspec.plan import inference
from flowspec.runner.engine import Workspace
from flowspec.spec import sql
from flowspec.spec.file_options import FileOptions
from flowspec.spec.types import STRING, Columns, Type

type Texts = list[tuple[str, exp.Expr]]
"""A column's values: each relation that has some, and the expression for them there."""

_SAMPLE = 1000


def inferred_types(workspace: Workspace, columns: Mapping[str, Texts], options: FileOptions) -> Columns:
    """A value is slow to fail a cast, so a sample rules out most candidates, and the rest are tried one at a time."""

    def misfits(trials: Mapping[str, Sequence[Type]], limit: int | None) -> Counter[tuple[str, Type]]:
        """Under STRING is the number of values."""
        asked: dict[str, list[tuple[tuple[str, Type], exp.Expr]]] = defaultdict(list)
        for name, kinds in trials.items():
            for relation, text in columns[name]:
                asked[relation].append(((name, STRING), sql.call("count", text.copy())))
                asked[relation] += [((name, kind), inference.misfit_count(text, kind, options)) for kind in kinds]
        totals = Counter[tuple[str, Type]]()
        for relation, counts in asked.items():
            rows = sql.select([exp.Star()], relation).limit(limit, copy=False) if limit else relation
            items = (sql.named(count, f"n{position}") for position, (_, count) in enumerate(counts))
            for (trial, _), number in zip(counts, workspace.fetch(sql.select(items, rows))[0], strict=True):
                totals[trial] += number
        return totals

    candidates = inference.candidates(options)
    types: dict[str, Type] = dict.fromkeys(columns, STRING)
    sampled = misfits(dict.fromkeys(columns, candidates), _SAMPLE)
    left = {name: [kind for kind in candidates if not sampled[name, kind]] for name in columns}
    while trials := {name: [kinds.pop(0)] for name, kinds in left.items() if kinds}:
        found = misfits(trials, None)
        for name, [kind] in trials.items():
            if not found[name, kind]:
                types[name], left[name] = kind if found[name, STRING] else STRING, []
    return types
