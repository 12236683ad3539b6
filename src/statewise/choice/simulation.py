"""Simulating choices, with given covariates or in closed loop."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from statewise.choice.covariates.design import Design
from statewise.choice.covariates.trial_by_trial import (
    NO_PROGRAM,
    Program,
    after_choice,
    before_choice,
)
from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.parameters import MIN_SPREAD, Parameters
from statewise.choice.rewards import (
    NO_SCHEDULE,
    Schedule,
    outcomes_to_replay,
    reward_chance,
    schedule_of,
)
from statewise.hmm.sampling import Sampler, draw, draw_state
from statewise.support.arrays import Floats, Ints
from statewise.support.jit import kernel


class Simulation(NamedTuple):
    """Simulated trials. `design` has the covariates that followed them, in closed loop."""

    choices: Floats  # (trial,), NaN where the real trial had no response
    states: Ints  # (trial,)
    response_time: Floats | None = None
    design: Design | None = None


class Departures(NamedTuple):
    """How each trial departs from its state's weights."""

    drift: Floats  # (trial, choice − 1, covariate), added to the weights
    lapse: Ints  # (trial,) the choice that a lapse makes, or −1


@kernel
def _simulate(
    sampler: Sampler,
    weights: Floats,
    departures: Departures | None,  # Numba compiles their branches away if there are none
    program: Program,
    columns: Floats,
    forced: Floats,
    n_responses: int,  # a choice beyond these is a miss, which history takes for no response
    schedule: Schedule,
    luck: Floats,
    lengths: Ints,
    uniform: Floats,
    memory: Floats,
    scratch: Floats,
    X: Floats,
    U: Floats,
    Z: Floats,
    y: Floats,
    outcome: Floats,
    states: Ints,
) -> None:
    """Overwrite the responses in `y`. With `program`, overwrite X, U, Z and `outcome` too."""
    (_, C, D), closed_loop, t = weights.shape, len(program.instructions) > 0, 0
    for length in lengths:
        state, waiting = len(weights), np.zeros(C + 1)
        for trial in range(length):
            if closed_loop:
                before_choice(program, columns, t, trial, memory, X, U, Z)
            states[t] = state = draw_state(sampler, state, U, t, uniform[t, 0], scratch)
            if not math.isnan(y[t]):
                scratch[0] = 0.0
                for c in range(C):
                    logit = 0.0
                    for d in range(D):
                        logit += weights[state, c, d] * X[t, d]
                    if departures is not None:
                        for d in range(D):
                            logit += departures.drift[t, c, d] * X[t, d]
                    scratch[c + 1] = logit
                y[t] = draw(scratch, C + 1, uniform[t, 1])
                if departures is not None and departures.lapse[t] >= 0:
                    y[t] = departures.lapse[t]
            if closed_loop:
                made = forced[t] if len(forced) and math.isnan(y[t]) else y[t]
                chance = reward_chance(schedule, t, made, waiting)
                if not math.isnan(y[t] + chance):
                    outcome[t] = 1.0 if (luck[t] if len(luck) else 0.5) < chance else -1.0
                made = made if made < n_responses else math.nan
                after_choice(program, columns, t, trial, made, outcome[t], memory)
            t += 1


def simulate(
    parameters: Parameters,
    given: Design | ChoiceData,
    rng: np.random.Generator,
    departures: Departures | None = None,
) -> Simulation:
    """Draw states and choices for the trials of `given`.

    With a design the loop is closed: history covariates follow the simulated choices, and each
    outcome is drawn by the task's `Schedule`. Other columns, forced trials and which trials have
    no response (unless that is a choice) are replayed. With bare arrays the covariates stay as
    they are.
    """
    if isinstance(given, Design):
        data, program, columns = given.data, given.recipe.program(), given.source_matrix()
        schedule, outcome = schedule_of(given), outcomes_to_replay(given, rng)
        n_responses = len(given.recipe.responses)
        forced = np.empty(0) if given.forced is None else given.forced
        X, U, Z = (np.empty_like(matrix) for matrix in (data.X, data.U, data.Z))
    else:
        data, program, columns = given, NO_PROGRAM, np.empty((0, 0))
        schedule, outcome, forced, n_responses = NO_SCHEDULE, np.empty(0), np.empty(0), 0
        X, U, Z = (
            np.require(matrix, requirements=["C", "W"]) for matrix in (data.X, data.U, data.Z)
        )
    n, chain = len(data.y), parameters.chain()
    y, states = data.y.copy(), np.empty(n, np.int64)
    model = Sampler.of(chain), parameters.weights.copy(), departures
    memory = np.zeros((len(program.instructions), 3))
    scratch = np.empty(parameters.n_states + parameters.weights.shape[1])
    uniform = rng.random((n, 2))
    luck = rng.random(n if schedule.is_random else 0)
    _simulate(
        *model,
        program,
        columns,
        forced,
        n_responses,
        schedule,
        luck,
        data.lengths,
        uniform,
        memory,
        scratch,
        X,
        U,
        Z,
        y,
        outcome,
        states,
    )
    times = None
    if parameters.timing.size:
        timing = parameters.timing[states, 0]
        noise = (MIN_SPREAD + np.exp(timing[:, -1])) * rng.standard_normal(n)
        times = np.where(data.responded, np.exp((timing[:, :-1] * Z).sum(axis=1) + noise), np.nan)
    if not isinstance(given, Design):
        return Simulation(y, states, times)
    simulated = ChoiceData(X, y, U, data.lengths, Z, times)
    return Simulation(
        y, states, times, replace(given, data=simulated, outcome=outcome, simulated=True)
    )
