"""The one place that sets Numba's options and its cache."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from platformdirs import user_cache_path

from statewise.sources import code_hash

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


class _SharedCache(FunctionCache):  # type: ignore[misc]
    """Numba numbers its cache files, so two jobs that save at once can swap their code."""

    def save_overload(self, signature: Any, compiled: Any) -> None:
        from filelock import FileLock

        # A full or lock-less disk costs a recompilation, not the fit.
        with suppress(OSError, NotImplementedError), FileLock(Path(self.cache_path, "lock")):
            super().save_overload(signature, compiled)


def _attach_cache(dispatcher: Any) -> None:
    """Cache in a folder named after the code, so that an edited callee is never run stale."""
    configured = numba.config.CACHE_DIR
    source = Path(dispatcher.py_func.__code__.co_filename)
    folder = Path(configured or user_cache_path("statewise"), code_hash(source))
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if os.access(folder, os.W_OK):
        numba.config.CACHE_DIR = str(folder)
        try:
            dispatcher._cache = _SharedCache(dispatcher.py_func)
        finally:
            numba.config.CACHE_DIR = configured


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    _attach_cache(dispatcher)
    return cast(F, dispatcher)


def inline(function: F) -> F:
    """Compile a helper into each kernel that calls it. It cannot allocate arrays.

    Reference counting is off, as it would otherwise cost more than the helper's arithmetic.
    """
    options = {"forceinline": True, "no_cpython_wrapper": True, "_nrt": False}
    return cast(F, numba.njit(**options, **_OPTIONS)(function))
