"""Times flowspec beside its peers, and checks that all give the same rows. Gives medians and ranges of three rounds.

A machine's speed drifts, so a ratio is only taken between runs of one round, which follow each other.

DBT=path/to/dbt python -m benchmarks.peers [flowspec] [dbt] [pipelines]
"""

import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.contenders import Dbt, Flowspec, Pipelines
from benchmarks.measuring import Cost
from benchmarks.workloads import Feed

CONTENDERS = {kind.__name__.lower(): kind for kind in (Flowspec, Dbt, Pipelines)}
EVENTS, KEYS = 5_000_000, 1_000_000
ROUNDS = 3

type Loads = dict[str, Callable[[Path], object]]


def race(names: list[str], feeds: list[Feed], loads: Loads) -> Iterator[tuple[str, str, Cost]]:
    with tempfile.TemporaryDirectory() as folder:
        contenders = {name: CONTENDERS[name](Path(folder), feeds) for name in names}
        for work, land in loads.items():
            land(Path(folder))
            yield from ((work, name, contender.run()) for name, contender in contenders.items())
            expected, *others = (contender.digests() for contender in contenders.values())
            assert all(digests == expected for digests in others), "The rows differ."


def summary(costs: list[Cost], first: list[Cost]) -> str:
    ranked = sorted(costs)
    ratios = sorted(cost.seconds / own.seconds for cost, own in zip(costs, first, strict=True))
    times = f"{ranked[ROUNDS // 2]} ({ranked[0].seconds:.2f} to {ranked[-1].seconds:.2f})"
    return times if costs is first else f"{times}: {ratios[ROUNDS // 2]:.2f}x ({ratios[0]:.2f} to {ratios[-1]:.2f})"


def compare(names: list[str], feeds: list[Feed], loads: Loads) -> None:
    costs: dict[tuple[str, str], list[Cost]] = defaultdict(list)
    for _ in range(ROUNDS):
        for work, name, cost in race(names, feeds, loads):
            costs[work, name].append(cost)
    for work in loads:
        cells = (summary(costs[work, name], costs[work, names[0]]) for name in names)
        print(f"| {work} | {' | '.join(cells)} |", flush=True)


def main(names: list[str]) -> None:
    print(f"| Work | {' | '.join(names)} |\n|{'---|' * (len(names) + 1)}")
    events, feeds = Feed("events", "json", True), [Feed(f"feed_{n}", "csv", False) for n in range(100)]
    loads: Loads = {
        "5 million change events": lambda home: events.land(home, 0, EVENTS, KEYS, files=10),
        "then 1% more": lambda home: events.land(home, EVENTS, EVENTS // 100, KEYS),
        "then nothing new": lambda home: None,
    }
    compare(names, [events], loads)
    loads = {
        "100 CSV feeds": lambda home: [feed.land(home, 0, 1000, 1000) for feed in feeds],
        "then nothing new": lambda home: None,
    }
    compare(names, feeds, loads)


if __name__ == "__main__":
    main(sys.argv[1:] or list(CONTENDERS))
