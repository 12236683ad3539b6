"""What a distribution of spike counts supplies, and how one is found by its name."""

import re
from abc import ABC, abstractmethod
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from statewise.errors import InputError, suggest
from statewise.support.arrays import Floats

_PACKAGE = "statewise.spikes.distributions"
_BUILT_IN = {file.stem for file in Path(__file__).parent.glob("*.py")} - {"__init__", "base"}
_DEFINED: dict[str, type["CountDistribution"]] = {}


class CountDistribution(ABC):
    """A neuron's count in one bin, given its mean. The GLM predicts the log of that mean.

    Defining a subclass makes it known under its name in lower case: `NegativeBinomial` is
    "negative_binomial". Numba compiles its three abstract methods into the kernels. `log_density`
    and `derivatives` get many bins at once, so they use only +, −, *, / and the functions of
    `statewise.hmm.simd.lanes`. They must stay finite for means up to e⁶⁰⁰, or e⁶⁰ in single
    precision.

    Args:
        dispersion: A number, or one for each neuron. The methods get their own neuron's.

    Attributes:
        fits_dispersion: Whether a fit finds each neuron's. A dispersion of 0 must then be Poisson.
    """

    name: str
    fits_dispersion = False

    def __init__(self, dispersion: ArrayLike = 0.0) -> None:
        self.dispersion = dispersion

    def __init_subclass__(cls) -> None:
        cls.name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower()
        if cls.name in _BUILT_IN and cls.__module__ != f"{_PACKAGE}.{cls.name}":
            raise InputError(f"statewise has its own {cls.name!r} distribution: rename the class.")
        _DEFINED[cls.name] = cls

    @staticmethod
    @abstractmethod
    def log_density(count: Any, log_mean: Any, mean: Any, dispersion: float) -> Any:
        """log p(count). Terms that depend on the count alone may be left out."""

    @staticmethod
    @abstractmethod
    def derivatives(count: Any, mean: Any, dispersion: float) -> tuple[Any, Any]:
        """The first derivative of `log_density` in the log mean, and minus the second."""

    @staticmethod
    @abstractmethod
    def draw(uniform: float, mean: float, dispersion: float) -> int:
        """The smallest count whose cumulative probability reaches `uniform`."""

    @staticmethod
    def count_terms(counts: Floats, dispersions: Floats) -> Floats:
        """What `log_density` lacks of log p(count) + log(count!), which must be 0 for no spike.

        It gets NumPy arrays. A class that defines it is scored against the same Poisson null as
        the built-in ones; one that does not, against constant means of its own distribution.
        """
        return np.zeros_like(counts)

    @property
    def is_comparable(self) -> bool:
        """Whether its log-likelihoods are known to leave out Σ log(count!) and nothing else."""
        return self.count_terms is not CountDistribution.count_terms


def distribution_name(given: object) -> str:
    """The name of a known distribution, given that name or its class."""
    if isinstance(given, type) and issubclass(given, CountDistribution):
        if _DEFINED.get(given.name) is not given:
            raise InputError(f"{given.name!r} now names a class that was defined later.")
        return given.name
    known = sorted({*_BUILT_IN, *_DEFINED})
    if not isinstance(given, str) or given not in known:
        raise InputError(
            f"there is no distribution {given!r}. {suggest(str(given), known)} One of your own "
            "must be defined or imported first."
        )
    return given


def find_distribution(given: str | type[CountDistribution]) -> type[CountDistribution]:
    name = distribution_name(given)
    if name in _BUILT_IN:
        import_module(f"{_PACKAGE}.{name}")
    return _DEFINED[name]
