"""A one-state GLM's log-likelihood, with its exact gradient in the weights and in the rates.

The covariates come from `trial_by_trial`'s own steps. Beside each value, `tangent`
(value, 3, rate) carries its derivatives, laid out as `memory` is. Every rate is here a share
between 0 and 1: a filter's is 1 less its decay. `rate_of` (instruction, 2) says which rate each of
an instruction's first two constants is, or −1.
"""

import math

import numpy as np

from statewise.choice.covariates import trial_by_trial as op
from statewise.support.arrays import Floats, Ints
from statewise.support.jit import inline, kernel

# The operations whose results no rate can move.
FIXED = (op.CONSTANT, op.COLUMN, op.TRIAL, op.BUMP, op.CHOICE, op.OUTCOME, op.NO_RESPONSE, op.SIGN)


@inline
def _filter_sums(
    program: op.Program, rate_of: Ints, n: int, r: int, memory: Floats, tangent: Floats
) -> tuple[float, float]:
    """The derivatives of a filter's weighted sum and of its total weight, with this trial in."""
    at, a, decay = program.instructions[n, 1], program.instructions[n, 2], program.constants[n, 0]
    own = 1.0 if rate_of[n, 0] == r else 0.0
    return (
        tangent[a, 0, r] + decay * tangent[at, 1, r] - own * memory[at, 1],
        decay * tangent[at, 2, r] - own * memory[at, 2],
    )


@inline
def _differentiate(
    program: op.Program, rate_of: Ints, moving: Ints, memory: Floats, tangent: Floats
) -> None:
    """The derivative of `op.run`."""
    instructions = program.instructions
    for n in moving:
        operation, at = instructions[n, 0], instructions[n, 1]
        a, b = instructions[n, 2], instructions[n, 3]
        for r in range(tangent.shape[2]):
            dx = tangent[a, 0, r]
            if operation in (op.DELAY, op.VALUE):
                dx = tangent[at, 1, r]
            elif operation == op.SUBTRACT:
                dx -= tangent[b, 0, r]
            elif operation == op.MULTIPLY:
                dx = dx * memory[b, 0] + memory[a, 0] * tangent[b, 0, r]
            elif operation == op.FILTER:
                total, weight = _filter_sums(program, rate_of, n, r, memory, tangent)
                dx = (total - memory[at, 0] * weight) / (
                    1 + program.constants[n, 0] * memory[at, 2]
                )
            elif operation == op.TANH:
                dx *= 1 - memory[at, 0] ** 2
            elif operation == op.ABS:
                dx *= math.copysign(1.0, memory[a, 0])
            elif operation == op.LOG1P:
                dx /= 1 + abs(memory[a, 0])
            tangent[at, 0, r] = dx


@inline
def _carry(
    program: op.Program,
    rate_of: Ints,
    choice: float,
    outcome: float,
    memory: Floats,
    tangent: Floats,
) -> None:
    """The derivative of `op.remember`, which must follow it."""
    for n in program.remembering:
        at = program.instructions[n, 1]
        if program.instructions[n, 0] == op.VALUE:
            slot, target = op.value_update(program, n, choice, outcome)
            if slot >= 0:
                for r in range(tangent.shape[2]):
                    tangent[at, 1, r] *= 1 - program.constants[n, slot]
                if rate_of[n, slot] >= 0:
                    tangent[at, 1, rate_of[n, slot]] += target - memory[at, 1]
        elif not (program.constants[n, 1] and math.isnan(choice)):
            for r in range(tangent.shape[2]):
                sums = _filter_sums(program, rate_of, n, r, memory, tangent)
                tangent[at, 1, r], tangent[at, 2, r] = sums


@inline
def _score(
    program: op.Program,
    weights: Floats,
    y: int,
    memory: Floats,
    tangent: Floats,
    x: Floats,
    odds: Floats,
    score: Floats,
) -> float:
    """One trial's log-likelihood. Its gradient goes in `score`; `x` and `odds` are scratch."""
    (C, D), top = weights.shape, 0.0
    for d in range(D):
        x[d] = (memory[program.outputs[d], 0] - program.centre[d]) / program.scale[d]
    odds[0] = 0.0
    for c in range(C):
        logit = 0.0
        for d in range(D):
            logit += weights[c, d] * x[d]
        odds[c + 1], top = logit, max(top, logit)
    chosen, total = odds[y] - top, 0.0
    for c in range(C + 1):
        odds[c] = 1.0 if odds[c] == top else math.exp(odds[c] - top)
        total += odds[c]
    for r in range(tangent.shape[2]):
        score[C * D + r] = 0.0
    for c in range(C):
        error = (1.0 if y == c + 1 else 0.0) - odds[c + 1] / total
        for d in range(D):
            score[c * D + d] = error * x[d]
            pull = error * weights[c, d] / program.scale[d]
            for r in range(tangent.shape[2]):
                score[C * D + r] += pull * tangent[program.outputs[d], 0, r]
    return float(chosen - math.log(total))


@kernel
def log_likelihood(
    program: op.Program,
    rate_of: Ints,
    moving: Ints,
    weights: Floats,
    columns: Floats,
    lengths: Ints,
    starts: Ints,
    made: Floats,
    y: Floats,
    outcome: Floats,
    gradients: Floats,
    information: Floats,
) -> float:
    """Add to `gradients` (session, parameter): the weights (choice − 1, covariate), then the rates.

    The upper triangle of `information`, unless that is empty, gains each trial's gradient times
    itself. `moving` lists the instructions that are not `FIXED`, and `made` is `y` with the forced
    choices too.
    """
    n_values, P = len(program.instructions), gradients.shape[1]
    x, odds, score = np.empty(weights.shape[1]), np.empty(len(weights) + 1), np.empty(P)
    result, t = 0.0, 0
    for session, length in enumerate(lengths):
        memory, tangent = np.zeros((n_values, 3)), np.zeros((n_values, 3, P - weights.size))
        for trial in range(starts[session], starts[session] + length):
            op.run(program, 0, n_values, columns, t, trial, made[t], outcome[t], memory)
            _differentiate(program, rate_of, moving, memory, tangent)
            if not math.isnan(y[t]):
                result += _score(program, weights, int(y[t]), memory, tangent, x, odds, score)
                for p in range(P):
                    gradients[session, p] += score[p]
                for p in range(len(information)):
                    for q in range(p, P):
                        information[p, q] += score[p] * score[q]
            _carry(program, rate_of, made[t], outcome[t], memory, tangent)
            op.remember(program, made[t], outcome[t], memory)
            t += 1
    return result
