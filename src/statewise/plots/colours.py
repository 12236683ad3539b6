"""The states' default colours."""

from collections.abc import Sequence

# Colour-blind-safe, from the sets of Okabe and Ito and of Paul Tol. The two that resemble the
# first two come last.
_COLOURS = "#0072B2 #D55E00 #009E73 #CC79A7 #555555 #999933 #332288 #882255 #56B4E9 #E69F00"
STATE_COLOURS = tuple(_COLOURS.split(" "))
_PALER = dict(zip(STATE_COLOURS[:2], STATE_COLOURS[-2:], strict=True))


def state_colour(state: int) -> str:
    return STATE_COLOURS[state % len(STATE_COLOURS)]


def state_colours(names: Sequence[str], reported: Sequence[str] = ()) -> list[str]:
    """A colour for each state. Biased-L takes a paler shade of Engaged-L's, and so on.

    States that are also among those `reported` keep the colours that they have there.
    """
    colours: dict[str, str] = {}
    for name in dict.fromkeys([*reported, *names]):
        partner = name.replace("Biased-", "Engaged-", 1)
        paler = _PALER.get(colours.get(partner, ""))
        free = (c for c in (paler, *STATE_COLOURS) if c and c not in colours.values())
        colours[name] = next(free, state_colour(len(colours)))
    return [colours[name] for name in names]
