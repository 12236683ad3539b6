"""What all figures share."""

import pytest
from matplotlib.figure import Figure

from statewise.plots.colours import state_colours
from statewise.plots.style import log_scale, paper_style

BLUE, RED, GREEN, SKY, ORANGE = "#0072B2", "#D55E00", "#009E73", "#56B4E9", "#E69F00"


def test_only_a_biased_state_takes_the_paler_shade_of_an_engaged_one():
    engaged = ["Engaged-L", "Engaged-R"]
    assert state_colours([*engaged, "State 3"]) == [BLUE, RED, GREEN]
    assert state_colours([*engaged, "Biased-R", "Past-choice"]) == [BLUE, RED, ORANGE, GREEN]
    assert state_colours([*engaged, "Biased-L"])[2] == SKY
    assert state_colours(["Engaged", "Biased-L", "Biased-R"]) == [BLUE, RED, GREEN]
    assert len(set(state_colours([f"State {n}" for n in range(12)]))) == 10


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        ((1, 1000), ["1", "10", "100", "1,000"]),
        ((1e-8, 1e-5), ["10⁻⁸", "10⁻⁷", "10⁻⁶", "10⁻⁵"]),
        ((0.25, 0.9), ["0.3", "0.4", "0.6"]),  # no power of ten is in sight
    ],
)
def test_a_log_axis_has_plain_labels(limits, expected):
    with paper_style():
        axes = Figure().subplots()
        log_scale(axes, "x")
        axes.set_xlim(limits)
        ticks = axes.get_xticklabels(which="both")
    shown = (tick for tick in ticks if limits[0] <= tick.get_position()[0] <= limits[1])
    assert [tick.get_text() for tick in shown if tick.get_text()] == expected
