"""A mistake in what only the last stages read is refused before any fit."""

import pytest

from tests.workflow.studies import SPIKES, Project, tiny

JOINT = {"spikes": SPIKES, "neurons": {"event": "cue", "window": [0, 1]}}


@pytest.mark.parametrize(
    ("study", "message"),
    [(tiny(signals=["rtt"]), "'rtt'"), (tiny() | JOINT, "sessions of the trials")],
)
def test_signals_and_neurons_are_checked_first(tmp_path, study, message):
    project = Project.create(tmp_path, study)
    assert message in project.run("--cores", "1", succeeds=False)
    assert not (project.results / "pooled").exists()
