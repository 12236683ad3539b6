import io

from statewise.pipeline import display
from statewise.pipeline.stages import Forecast


def test_a_log_does_not_end_for_long_on_a_stage_that_has_passed(monkeypatch):
    clock, screen = [0], io.StringIO()
    monkeypatch.setattr(display.time, "monotonic", lambda: clock[0])
    shown = display.Display(screen)
    for clock[0], stage in {1: "Fit", 2: "Sum", 3: "Fit", 70: "Fit", 200: "Fit"}.items():
        shown.show(Forecast({}), stage)
    assert screen.getvalue().splitlines() == ["00:01 Fit", "00:02 Sum", "01:10 Fit"]
