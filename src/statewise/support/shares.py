"""A job's part of work that several jobs share."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")


class Share(NamedTuple):
    """The `number`th, from 1, of so many `pieces`."""

    number: int
    pieces: int

    def of(self, items: Sequence[Item]) -> list[Item]:
        """Neighbours stay together, since they often need the same preparation."""
        first, end = (-(-len(items) * n // self.pieces) for n in (self.number - 1, self.number))
        return list(items[first:end])


WHOLE = Share(1, 1)
