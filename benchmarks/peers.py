"""Times flowspec beside its peers, and checks that all give the same rows. Gives the median run, and the range.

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


def summary(costs: list[Cost]) -> str:
    ranked = sorted(costs)
    spread = f" ({ranked[0].seconds:.2f} to {ranked[-1].seconds:.2f})" if ranked[1:] else ""
    return f"{ranked[len(ranked) // 2]}{spread}"


def compare(names: list[str], feeds: list[Feed], loads: Loads) -> None:
    costs: dict[tuple[str, str], list[Cost]] = defaultdict(list)
    # The pipelines take ten minutes a round.
    for racing in [names, *[[name for name in names if name != "pipelines"]] * (ROUNDS - 1)]:
        for work, name, cost in race(racing, feeds, loads) if racing else ():
            costs[work, name].append(cost)
    for work in loads:
        print(f"| {work} | {' | '.join(summary(costs[work, name]) for name in names)} |", flush=True)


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
