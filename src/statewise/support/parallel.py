"""Independent fits on threads, with seeds that do not depend on how they are scheduled."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any, TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")

_blas_lock = Lock()
_blas_users: list[Any] = []


def seeded(seed: int, *keys: object) -> np.random.Generator:
    """A generator keyed on settings' values, so that adding one fit changes no other."""
    digest = hashlib.sha256("\0".join(map(str, (seed, *keys))).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest))


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  (SciPy's own BLAS must be loaded before it can be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Our matrices are small, and a threaded BLAS would make results depend on the cores."""
    with _blas_lock:
        _blas_users.append(None if _blas_users else _blas().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _blas_lock:
            if (outermost := _blas_users.pop()) is not None:
                outermost.restore_original_limits()


def thread_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    n_jobs: int = 1,
    progress: str | None = None,
) -> list[Result]:
    """`function` of each item, in order. `n_jobs=-1` uses every core; `progress` names a bar."""
    todo = list(items)
    workers = min(len(todo), (os.cpu_count() or 1) if n_jobs == -1 else n_jobs)
    with single_threaded_blas(), ThreadPoolExecutor(max(workers, 1)) as pool:
        results = pool.map(function, todo) if workers > 1 else map(function, todo)
        if progress is None:
            return list(results)
        from tqdm import tqdm

        return list(tqdm(results, progress, len(todo), mininterval=5, delay=5, ncols=90))
