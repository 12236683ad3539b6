"""The three ways in which a contest between states and an account without them can end."""

from enum import StrEnum


class Verdict(StrEnum):
    SUPPORTED = "supported"
    RIVAL_WINS = "rival wins"
    CANNOT_TELL = "cannot tell"

    @classmethod
    def from_interval(cls, low: float, high: float) -> "Verdict":
        """From the interval of the states' held-out gain over their rival, which may be NaN."""
        if low > 0:
            return cls.SUPPORTED
        return cls.RIVAL_WINS if high < 0 else cls.CANNOT_TELL
