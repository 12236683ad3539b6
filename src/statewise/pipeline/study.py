"""The schema of a study's config file."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from statewise.analyses.joint.neurons.settings import Neurons
from statewise.io.recordings.list_settings import RecordingInclusion, Recordings
from statewise.io.undecided import refuse_undecided
from statewise.pipeline.choice_study import ChoiceStudy
from statewise.pipeline.spike_study import SpikeStudy
from statewise.plots.settings import Looks, require_distinct, require_known
from statewise.support.settings import Settings, written_as

_FOLDER_NAME = written_as(
    r"\w([\w.-]|[^\0-\x7f\s\w])*",  # Python's \w lacks the accents and vowel signs of many scripts
    "it names a folder, so start with a letter or a digit, and use only those, `_`, `-` and `.`, "
    "as in `my_study`. A heading with spaces goes in `title`.",
)


class Study(Settings):
    """A study of choices, of spikes, or of both."""

    name: Annotated[str, Field(max_length=100, coerce_numbers_to_str=True), _FOLDER_NAME]
    """Results go to `results/<name>/`. Letters, digits, `_`, `-` and `.`."""
    title: str = ""
    """The report's heading; by default the name."""
    description: str = ""
    """A sentence or two under the heading, such as credit for the data."""
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    """The random seed of the folds, the initialisations, the simulations and the permutations."""
    trials: str | list[str] | None = None
    """Trial tables: files, folders or globs."""
    recording: str | list[str] | None = None
    """A spike recording: a file, a folder, or a list of the folders of one session's probes."""
    recordings: Recordings | None = None
    """[Many recordings](many-recordings.md), each fitted alone: a folder of sessions, a glob, or a
    list of paths and of entries with the keys below."""
    include_recordings: RecordingInclusion = Field(default_factory=RecordingInclusion)
    """The minimum size of each of `recordings`. A smaller one is left out."""
    choice: ChoiceStudy | None = None
    """The choice model's settings."""
    spikes: SpikeStudy | None = None
    """The spike model's settings."""
    neurons: Neurons | None = None
    """With both models: [do the neurons tell the behavioural state](signals.md#neurons)?"""
    figures: Looks = Field(default_factory=Looks)
    """[Your names, colours and formats](figures.md#your-names-colours-and-formats). They affect no
    fit."""
    published: dict[str, float | str] = Field(default_factory=dict)
    """Published values, to show beside the findings of the same name. They affect no fit."""

    @model_validator(mode="before")
    @classmethod
    def _is_decided(cls, given: Any) -> Any:
        refuse_undecided(given, "the study file")
        return given

    @model_validator(mode="after")
    def _needs_a_model(self) -> Self:
        if self.choice is None and self.spikes is None:
            raise ValueError("a study needs a `choice` block, a `spikes` block or both.")
        for key, block in (("trials", "choice"), ("recording", "spikes"), ("recordings", "spikes")):
            if getattr(self, key) is not None and getattr(self, block) is None:
                raise ValueError(f"`{key}` is set, but there is no `{block}` block to use it.")
        if self.neurons and not (self.choice and self.spikes):
            raise ValueError("`neurons` needs both a `choice` block and a `spikes` block.")
        if self.trials is not None and self.choice and self.choice.simulate:
            raise ValueError(
                "`trials` is set, but this study simulates its trials. For your own, draft a "
                "study with `statewise init`, or use `--configfile config/ibl.yaml`."
            )
        return self

    @model_validator(mode="after")
    def _suits_many_recordings(self) -> Self:
        if self.recordings is None or self.spikes is None:
            if self.include_recordings != RecordingInclusion():
                raise ValueError("`include_recordings` has no effect without `recordings`.")
            return self
        if self.recording is not None:
            raise ValueError("set `recording` for one session or `recordings` for many, not both.")
        for key in {"download", "simulate", "session_name"} & {*self.spikes.source.changed()}:
            raise ValueError(f"`spikes.source.{key}` is for one `recording`, not for `recordings`.")
        if self.spikes.ablations:
            raise ValueError("`spikes.ablations` is for one `recording`, not for `recordings`.")
        return self

    @model_validator(mode="after")
    def _has_what_figures_name(self) -> Self:
        """All that can be checked without the data. The rule `check_looks` does the rest."""
        looks, spikes = self.figures, self.spikes
        needs = dict.fromkeys(("state_names", "state_colours", "example_subject"), "choice")
        needs |= {"spike_state_names": "spikes", "spike_state_colours": "spikes"}
        needs |= {"level_colours": "choice", "example_recording": "recordings"}
        for key, block in needs.items():
            if getattr(looks, key) and getattr(self, block) is None:
                raise ValueError(f"`figures.{key}` is set, but the study has no `{block}`.")
        if looks.spike_state_names and self.recordings:
            raise ValueError(
                "`figures.spike_state_names` is for one `recording`. Each of `recordings` is "
                "fitted alone, so the same number need not mean the same state."
            )
        if spikes:
            most = max(spikes.state_counts) if spikes.n_states == "auto" else spikes.n_states
            looks.check_states([str(k) for k in range(1, most + 1)], "spike_")
        known = self._labelled()
        wholes = (name if name in known else name.partition("[")[0] for name in looks.labels)
        require_known("labels", "covariate, signal or event", wholes, known)
        require_distinct("labels", looks.labels, known)
        return self

    def _labelled(self) -> list[str]:
        """The names that `figures.labels` may replace."""
        names: list[str] = []
        if choice := self.choice:
            names += [*choice.choice_inputs, *choice.transition_inputs, "bias"]
            names += [*choice.response_time_inputs, *choice.needed_for(names)]
            names += [signal.column for signal in choice.signals]
        if self.spikes:
            design = self.spikes.design
            names += [*design.scalars, *(signal.name for signal in design.signals)]
            names += [name for e in design.events for name in (e.name, e.source, e.by) if name]
            names += filter(None, [self.spikes.figures.align])
        return list(dict.fromkeys(names))
