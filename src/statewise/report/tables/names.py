"""The tables' files. The Snakefile reads this at every start, so it imports nothing."""

FOLDER = "tables"
OF_CHOICES = (
    "weights",
    "weights_by_subject",
    "states",
    "states_by_subject",
    "states_by_session",
    "transitions",
    "scores",
    "scores_by_subject",
)
OF_SPIKES = ("spike_states", "spike_transitions", "spike_rates", "spike_scores")


def table_files(*, choices: bool = True, spikes: bool = True) -> list[str]:
    """Within the results folder of a study that has these models."""
    return [
        f"{FOLDER}/{name}.csv" for name in (*OF_CHOICES * choices, *OF_SPIKES * spikes, "tests")
    ]
