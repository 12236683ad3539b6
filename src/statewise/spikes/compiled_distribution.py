"""How kernels call a `CountDistribution`.

A kernel takes a `Compiled` as an argument. Each has a Numba type of its own, so the kernel is
compiled once for each distribution, with the methods inlined. The type is named after their code,
which keeps the disk cache right even for a class that is edited in a notebook.
"""

import hashlib
import inspect
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from statewise.support.jit import inline

_METHODS: dict[Any, dict[str, Any]] = {}  # by Numba type, and then by name


class Compiled:
    """Stands for a distribution's methods among a kernel's arguments."""

    def __init__(self, distribution: Any) -> None:
        names = "log_density", "derivatives", "draw"
        methods = {name: getattr(distribution, name) for name in names}
        code = repr([_contents(method) for method in methods.values()])
        digest = hashlib.sha256(code.encode()).hexdigest()[:16]
        self._numba_type_ = types.TypeRef(types.Opaque(f"Counts{digest}"))
        _METHODS[self._numba_type_] = methods


def _contents(value: Any) -> Any:
    """All that Numba freezes into a function: its code, and the values and functions it names."""
    value = getattr(value, "py_func", value)
    if isinstance(value, np.ndarray):
        return value.tolist()
    if not inspect.isfunction(value):
        return value
    if value.__module__ == "statewise.hmm.simd.lanes":  # the cache's folder is named after these
        return value.__name__
    code, outer = value.__code__, inspect.getclosurevars(value)
    named = {**outer.globals, **outer.nonlocals}
    values = [named[name] for name in sorted(named)]
    modules = [module for module in values if inspect.ismodule(module)]
    values += [vars(module).get(name) for module in modules for name in code.co_names]
    own = code.co_code, code.co_names, code.co_consts, value.__defaults__, sorted(named)
    # The module counts because Numba imports it to load the compiled code.
    return value.__module__, own, [_contents(one) for one in values]


def _method(name: str) -> Any:
    """For kernels: f(compiled, *arguments) is the distribution's `name`(*arguments)."""

    def call(compiled: Compiled, *arguments: Any) -> Any:
        raise TypeError(f"Only kernels can call {name}.")

    def choose(compiled, *arguments):  # type: ignore[no-untyped-def]  # Numba compares signatures
        method = inline(_METHODS[compiled][name])
        return lambda compiled, *arguments: method(*arguments)

    options = {"forceinline": True, "no_cfunc_wrapper": True, "_nrt": False}
    overload(call, jit_options=options)(choose)
    return call


log_density = _method("log_density")
density_derivatives = _method("derivatives")
draw_count = _method("draw")
