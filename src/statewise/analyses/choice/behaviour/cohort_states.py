"""A cohort's trials with their states: what the summaries of behaviour all start from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr

from statewise.analyses.choice.stimulus import stimulus_column
from statewise.analyses.parts import Unavailable
from statewise.choice.cohort.own_states import nearby_fit
from statewise.choice.cohort.trial_states import trial_states
from statewise.choice.covariates.design import Design
from statewise.choice.fitting.uncertainty import Uncertainty
from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.parameters import Parameters
from statewise.choice.model import ChoiceGLMHMM
from statewise.choice.states.dwell import expected_moves, log_dwell_function
from statewise.choice.states.matching import resemblance
from statewise.choice.states.naming import Traits
from statewise.choice.states.signs import signs_of_state, without_inputs
from statewise.choice.storage import parameters_from
from statewise.support.arrays import Bools, Floats, Ints
from statewise.validation.findings import Finding
from statewise.validation.intervals import Samples


@dataclass(frozen=True)
class CohortStates:
    """Each trial's state comes from its subject's own fit to all of that subject's sessions.

    The methods named `need_…` raise `Unavailable` if the study lacks what they name.

    Attributes:
        pooled: The cohort's fit, which names the states.
        models: Each subject's fit, in the order of `design.subjects`, with the same states.
        unshrunk: Each subject's parameters from its own data alone, with the same states.
        resemblance: (subject,) of its least well matched state to the pooled one.
        posterior: (trial, state).
        block, response_time: As in `Trials`.
        fixed: The same cohort under fixed transitions, with its states in the same order.
        named_example: The example subject, if the user has chosen one.
    """

    design: Design
    pooled: ChoiceGLMHMM
    models: list[ChoiceGLMHMM]
    unshrunk: list[Parameters]
    resemblance: Floats
    posterior: Floats
    block: Floats | None = None
    response_time: Floats | None = None
    fixed: "CohortStates | None" = None
    named_example: str | None = None

    @classmethod
    def from_fits(
        cls,
        design: Design,
        pooled: xr.Dataset,
        subjects: xr.Dataset,
        states: xr.Dataset | None = None,
    ) -> "CohortStates":
        """`states` is what `trial_states` makes of these fits, if it is at hand."""
        model, own = ChoiceGLMHMM.from_dataset(pooled), subjects.sel(fold="all")
        design = design.as_made_by(model.recipe_ or design.recipe)
        models = [ChoiceGLMHMM.from_dataset(own, subject=name) for name in design.subjects]
        if "resemblance" in own:
            unshrunk = [parameters_from(own.sel(subject=name), "own_") for name in design.subjects]
            likeness = own["resemblance"].sel(subject=design.subjects).values
        else:  # only the reported model's subjects are judged
            unshrunk, likeness = [], np.empty((len(models), model.n_states))
            for n, name in enumerate(design.subjects):
                alone = design.subset(design.sessions_of(name))
                unshrunk.append(at := nearby_fit(model, models[n], alone).parameters_)
                likeness[n] = resemblance(at.weights, model.parameters_.weights, alone.data.X)
        posterior = (trial_states(design, own) if states is None else states)["posterior"].values
        return cls(design, model, models, unshrunk, likeness.min(axis=1), posterior)

    @property
    def names(self) -> list[str]:
        return self.pooled.state_names_

    def need_states(self) -> int:
        if self.pooled.n_states == 1:
            raise Unavailable("the model has one state")
        return self.pooled.n_states

    @cached_property
    def session_subject(self) -> Ints:
        """(session,): a position in `design.subjects`."""
        places = {name: n for n, name in enumerate(self.design.subjects)}
        return np.array([places[name] for name in self.design.subject])

    @cached_property
    def subject(self) -> Ints:
        """(trial,): a position in `design.subjects`."""
        return np.repeat(self.session_subject, self.design.data.lengths)

    @cached_property
    def samples(self) -> Samples:
        return Samples.from_subjects(self.design.subject)

    @cached_property
    def sample(self) -> Ints:
        """(trial,): which of the `samples` it belongs to."""
        return np.repeat(self.samples.of_session, self.design.data.lengths)

    def finding(self, name: str, meaning: str, estimates: Floats, remark: str = "") -> Finding:
        """A finding whose meaning says what the interval of its (estimate,) values is over."""
        meaning += f"; 95% interval {self.samples.description}{remark}"
        return Finding(name, meaning, *estimates)

    @cached_property
    def uncertainty(self) -> Uncertainty:
        """Of the pooled fit."""
        pooled = self.pooled
        return Uncertainty.of(pooled.parameters_, pooled.prior_, self.design.data, self.samples)

    @cached_property
    def signs(self) -> Bools:
        """(input,): those that are signs of the state, and would make it seem brief."""
        return signs_of_state(self.pooled.parameters_, self.pooled.prior_, self.design)

    def moves(self, at: Parameters, data: ChoiceData) -> Floats:
        """(origin, destination): the expected transitions, under a fit without the `signs`."""
        return expected_moves(*without_inputs(self.signs, at, self.pooled.default_prior(at), data))

    @cached_property
    def dwell_error(self) -> Floats:
        """(state,): the standard error of the log of the pooled fit's dwell times."""
        return self.uncertainty.error(log_dwell_function(self.pooled.parameters_, self.design.data))

    def design_of(self, subject: int) -> Design:
        return self.design.subset(np.flatnonzero(self.session_subject == subject))

    def rows_of(self, subject: int) -> Ints:
        return self.design.data.rows_of(np.flatnonzero(self.session_subject == subject))

    @cached_property
    def state(self) -> Ints:
        """(trial,): the most probable state."""
        return np.asarray(self.posterior.argmax(axis=1))

    @cached_property
    def example(self) -> int:
        """Of the subjects with at least the median number of trials, the best matched."""
        if self.named_example is not None:
            return list(self.design.subjects).index(self.named_example)
        sizes = np.bincount(self.subject)
        return int(np.where(sizes >= np.median(sizes), self.resemblance, -np.inf).argmax())

    @cached_property
    def example_sessions(self) -> Ints:
        """Up to three, spread evenly over the longer half of the example subject's sessions."""
        own = np.flatnonzero(self.session_subject == self.example)
        lengths = self.design.data.lengths[own]
        own = own[lengths >= np.median(lengths)]
        return np.unique(own[len(own) * np.array([1, 3, 5]) // 6])

    @property
    def stimulus(self) -> int:
        return stimulus_column(self.design.recipe)

    @cached_property
    def _traits(self) -> Traits:
        return Traits.of(self.pooled.parameters_.weights, self.design)

    @cached_property
    def engaged(self) -> Bools:
        """(state,): in the pooled fit, whether or not the state kept that name."""
        return self._traits.engaged

    @property
    def engagement_varies(self) -> bool:
        return bool(self.engaged.any() and not self.engaged.all())

    def need_engagement(self) -> Bools:
        self.need_states()
        if not self.engagement_varies:
            which = "every" if self.engaged.any() else "no"
            raise Unavailable(f"{which} state follows the stimulus, so none contrasts with another")
        return self.engaged

    @cached_property
    def side(self) -> Ints:
        """(state,): the choice that it favours at the mean covariates, or −1 if it has no side.

        A name such as "Biased-L" has a side, and a neutral one if the state leans clearly.
        """
        named = np.array([name.startswith(("Engaged-", "Biased-")) for name in self.names])
        neutral = np.array([name.startswith("State ") for name in self.names])
        return np.where(named | (neutral & self._traits.biased), self._traits.favoured, -1)

    def need_inputs(self) -> None:
        self.need_states()
        if not self.pooled.inputs_:
            raise Unavailable("the model has no transition inputs")

    def need_reward_input(self) -> int:
        """The column of U that reads the outcome alone; a filtered one if there is one."""
        self.need_inputs()
        columns = self.design.recipe.compiled.columns["U"]
        found = [n for n, (_, _, term) in enumerate(columns) if term.reads == {"outcome"}]
        if not found:
            raise Unavailable("no transition input is made of past outcomes alone")
        return min(found, key=lambda n: columns[n][1].filter is None)

    def unscaled(self, part: str, column: int) -> Floats:
        """(trial,): a column of X or U in the user's units."""
        centre, scale = self.design.recipe.scaling[part][column]
        return np.asarray(getattr(self.design.data, part)[:, column] * scale + centre)
