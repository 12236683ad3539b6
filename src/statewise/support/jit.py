"""The one place that sets Numba's options and its cache."""

import hashlib
import os
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from platformdirs import user_cache_path

from statewise.support.code_hash import code_hash

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


class _Entries(IndexDataCacheFile):  # type: ignore[misc]
    """A kernel's compiled code, with a checksum and an index of its own for each signature.

    Under Numba's one index, two jobs that save at once can swap their code. Apart, they need no
    lock, which a killed job could leave behind.
    """

    def _index_of(self, key: Any) -> Any:
        signature = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        name = f"{Path(self._index_name).stem}.{signature}"
        return IndexDataCacheFile(self._cache_path, name, self._source_stamp)

    def save(self, key: Any, data: Any) -> None:
        code, index = self._dump(data), self._index_of(key)
        index.flush()  # it may be corrupt
        index.save(key, (zlib.crc32(code), code))

    def load(self, key: Any) -> Any:
        with suppress(Exception):  # whatever is wrong with an entry, compiling again mends it
            checksum, code = self._index_of(key).load(key)
            if checksum == zlib.crc32(code):
                return pickle.loads(code)
        return None


class _SharedCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _Entries(self.cache_path, self._impl.filename_base, stamp)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk costs a recompilation, not the fit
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
