"""The questions that a study can ask, in the order of their findings and of the report.

The Snakefile imports this list at every start, so it only names the questions' code.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple


class Question(NamedTuple):
    """A folder of analyses/, with `summarise` in its summary.py and `sheet` in its figure.py.

    Attributes:
        folder: Such as "choice/checks". Its first part is the study's block for that model, or
            "joint" for a question about both, whose block is the whole study.
        needs: The stored results that `summarise` takes, as keywords: see the model's readers.py.
            With "n_jobs" among them, its job has threads, and it is told how many. One that
            the study does not make, such as "contest" with no verdict, is not passed.
        when: From the study's block, whether to ask it.
        settings: From the same, more keywords for `summarise`, as plain values.
        rule: The name of the rule that summarises it, by default `summarise_<name>`. Questions
            that give the same name share a job, which saves a second or two for each.
        writer: A function, as "module:name", that a job of its own calls with `needs`, the
            results `folder`, and the user's `state_names`.
        files: The names of the files that it writes there.
    """

    folder: str
    needs: Sequence[str]
    when: Callable[[Any], object] = lambda block: True
    settings: Callable[[Any], dict[str, Any]] = lambda block: {}
    rule: str = ""
    writer: str = ""
    files: Sequence[str] = ()

    @property
    def model(self) -> str:
        return self.folder.partition("/")[0]

    @property
    def name(self) -> str:
        """The stem of its summary's, its figure's and its section's files."""
        return (
            self.folder.removeprefix("choice/").removeprefix("joint/").replace("spikes/", "spike_")
        )

    @property
    def package(self) -> str:
        return f"{__package__}.{self.folder.replace('/', '.')}"


def _figures(spikes: Any) -> dict[str, Any]:
    return {"figures": spikes.figures.plain()}


QUESTIONS = [
    Question("choice/verdict", needs=["contest"], when=lambda choice: choice.verdict),
    Question("choice/rates", needs=["design", "pooled"], when=lambda choice: choice.fits_rates),
    Question("choice/detection", needs=["design", "pooled"], when=lambda choice: choice.table.go),
    Question(
        "choice/covariate_sets",
        needs=["design", "pooled", "set_fits"],
        when=lambda choice: choice.covariate_sets,
        settings=lambda choice: {"names": list(choice.covariate_sets)},
    ),
    Question(
        "choice/checks",
        needs=["design", "pooled", "pooled_grid", "block", "n_jobs"],
        when=lambda choice: choice.checks,
        rule="check_states",
    ),
    Question(
        "choice/conditions",
        needs=["design", "pooled", "condition"],
        when=lambda choice: choice.table.condition,
        rule="compare_conditions",
    ),
    Question(
        "choice/groups",
        needs=["design", "pooled"],
        when=lambda choice: choice.table.group,
        rule="compare_groups",
    ),
    Question(
        "choice/across_days",
        needs=["design", "pooled", "n_jobs"],
        when=lambda choice: choice.across_days,
        rule="compare_across_days",
    ),
    Question(
        "choice/pairwise",
        needs=["design", "pooled", "n_jobs"],
        when=lambda choice: choice.pairwise,
        rule="compare_pairwise",
    ),
    Question(
        "choice/response_time",
        needs=["trials", "pooled", "n_jobs"],
        when=lambda choice: choice.response_time,
        settings=lambda choice: {"inputs": choice.only_inputs().plain()},
        rule="compare_response_time",
    ),
    Question(
        "choice/signals",
        needs=["trials", "design", "subjects", "contest"],
        when=lambda choice: choice.signals,
        settings=lambda choice: {"signals": [signal.plain() for signal in choice.signals]},
        rule="compare_signals",
    ),
    Question("choice/recovery", needs=["synthetic"], when=lambda choice: choice.recovery),
    Question("spikes/verdict", needs=["design", "glm", "folds"], rule="spike_verdict"),
    Question(
        "spikes/validation", needs=["design", "model", "folds", "held_out"], rule="spike_summaries"
    ),
    Question("spikes/selection", needs=["design", "models", "folds"], rule="spike_summaries"),
    Question(
        "spikes/states",
        needs=["design", "model"],
        settings=_figures,
        rule="spike_summaries",
        writer="statewise.io.recordings.export:write_state_tables",
        files=["spike_bins.csv", "spike_bins.parquet", "spike_trials.csv", "spike_trials.parquet"],
    ),
    Question("spikes/timing", needs=["design", "model"], settings=_figures, rule="spike_summaries"),
    Question(
        "spikes/responses", needs=["design", "model"], settings=_figures, rule="spike_summaries"
    ),
    Question(
        "spikes/ablations",
        needs=["design", "ablations"],
        when=lambda spikes: spikes.ablations,
        rule="spike_summaries",
    ),
    Question(
        "joint/neurons",
        needs=["trials", "design", "subjects", "contest", "spike_designs", "spike_models"],
        when=lambda study: study.neurons,
        settings=lambda study: {"neurons": study.neurons.plain(), "seed": study.seed},
        rule="compare_neurons",
    ),
]
