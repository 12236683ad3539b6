"""Timing and printing. The peers' environments import this too, so it needs only Python."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ["STATEWISE_DATA"]).resolve() if "STATEWISE_DATA" in os.environ else None


def fastest(
    action: Callable[[], Any],
    budget: float = 0.5,
    warm_up: Callable[[], Any] | None = None,
    clock: Callable[[], float] = time.perf_counter,
) -> tuple[float, Any]:
    """The least wall time of warm calls within about `budget` seconds, and the result.

    `warm_up` is a cheaper call that compiles all that `action` needs.
    """
    (warm_up or action)()
    times: list[float] = []
    deadline = time.perf_counter() + budget
    while not times or (time.perf_counter() < deadline and len(times) < 1_000):
        began = clock()
        result = action()
        times.append(clock() - began)
    return min(times), result


@contextmanager
def one_core() -> Iterator[None]:
    """Pin this process and its children, on systems that can."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def print_table(title: str, rows: Sequence[dict[str, Any]]) -> None:
    columns = list(dict.fromkeys(key for row in rows for key in row))
    lines = [
        columns,
        ["---"] * len(columns),
        *([str(row.get(c, "")) for c in columns] for row in rows),
    ]
    print(
        f"\n### {title}\n",
        *("| " + " | ".join(line) + " |" for line in lines),
        sep="\n",
        flush=True,
    )
