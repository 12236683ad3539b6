"""Computing covariates one trial at a time.

The design matrix and the closed-loop simulator both run these steps, so they cannot disagree.
A program is a table of instructions (operation, result, a, b) over numbered values, with three
constants each. Those known before the trial's choice come first, and the rest after it.
A delay or a filter skips the trials with no response if its second constant is 1. A value's
constants are its learning rate, its forgetting rate and its choice.
"""

import math
from typing import NamedTuple

import numpy as np

from statewise.support.arrays import Floats, Ints
from statewise.support.jit import inline, kernel

(CONSTANT, COLUMN, TRIAL, BUMP, CHOICE, OUTCOME, SUBTRACT, MULTIPLY) = range(8)
(TANH, ABS, SIGN, LOG1P, DELAY, FILTER, NO_RESPONSE, VALUE) = range(8, 16)


class Program(NamedTuple):
    instructions: Ints  # (instruction, 4)
    constants: Floats  # (instruction, 3)
    n_early: int  # instructions that run before the choice
    remembering: Ints  # the instructions that are delays, filters or values
    outputs: Ints  # the value behind each column of X, then U, then Z
    centre: Floats  # (output,)
    scale: Floats  # (output,)


NO_PROGRAM = Program(
    np.empty((0, 4), np.int64), np.empty((0, 3)), 0, *np.empty((2, 0), np.int64), *np.empty((2, 0))
)


@inline
def run(
    program: Program,
    first: int,
    last: int,
    columns: Floats,
    t: int,
    trial: int,
    choice: float,
    outcome: float,
    memory: Floats,
) -> None:
    """`memory` is (value, 3): the value, then what a delay or a filter carries forward."""
    instructions, constants = program.instructions, program.constants
    for n in range(first, last):
        operation, at, a = instructions[n, 0], instructions[n, 1], instructions[n, 2]
        p, q = constants[n, 0], constants[n, 1]
        x = columns[t, a] if operation == COLUMN else memory[a, 0]
        if operation == CONSTANT:
            x = p
        elif operation == TRIAL:
            x = trial
        elif operation == BUMP:
            inside = abs(trial - p) < q and trial <= constants[n, 2]
            x = (1 + math.cos(math.pi * (trial - p) / q)) / 2 if inside else 0.0
        elif operation == CHOICE:
            x = 0.0 if math.isnan(choice) else 1.0 if choice == p else q
        elif operation == OUTCOME:
            x = 0.0 if math.isnan(choice) or math.isnan(outcome) else outcome
        elif operation == NO_RESPONSE:
            x = 1.0 if math.isnan(choice) else 0.0
        elif operation == SUBTRACT:
            x -= memory[instructions[n, 3], 0]
        elif operation == MULTIPLY:
            x *= memory[instructions[n, 3], 0]
        elif operation == TANH:
            x = math.tanh(x)
        elif operation == ABS:
            x = abs(x)
        elif operation == SIGN:
            x = math.copysign(1.0, x) if x else 0.0
        elif operation == LOG1P:
            x = math.copysign(math.log1p(abs(x)), x)
        elif operation in (DELAY, VALUE):
            x = memory[at, 1]
        elif operation == FILTER:
            x = (x + p * memory[at, 1]) / (1 + p * memory[at, 2])
        memory[at, 0] = x


@inline
def _write(program: Program, first: int, memory: Floats, matrix: Floats, t: int) -> None:
    for column in range(matrix.shape[1]):
        n = first + column
        matrix[t, column] = (memory[program.outputs[n], 0] - program.centre[n]) / program.scale[n]


@inline
def before_choice(
    program: Program,
    columns: Floats,
    t: int,
    trial: int,
    memory: Floats,
    X: Floats,
    U: Floats,
    Z: Floats,
) -> None:
    """Fill row t of X, U and Z. `trial` counts from the start of the session."""
    if trial == 0:
        for value in range(len(memory)):
            memory[value, 1] = memory[value, 2] = 0.0
    run(program, 0, program.n_early, columns, t, trial, math.nan, math.nan, memory)
    _write(program, 0, memory, X, t)
    _write(program, X.shape[1], memory, U, t)
    _write(program, X.shape[1] + U.shape[1], memory, Z, t)


@inline
def value_update(program: Program, n: int, choice: float, outcome: float) -> tuple[int, float]:
    """Which of its constants moves the value of instruction n, or −1 if none does, and where to."""
    if choice == program.constants[n, 2]:
        return -1 if math.isnan(outcome) else 0, 1.0 if outcome > 0 else 0.0
    return -1 if math.isnan(choice) else 1, 0.0


@inline
def remember(program: Program, choice: float, outcome: float, memory: Floats) -> None:
    """Move the delays, filters and values on."""
    instructions, constants = program.instructions, program.constants
    for n in program.remembering:
        at = instructions[n, 1]
        if instructions[n, 0] == VALUE:
            slot, target = value_update(program, n, choice, outcome)
            if slot >= 0:
                memory[at, 1] += constants[n, slot] * (target - memory[at, 1])
        elif not (constants[n, 1] and math.isnan(choice)):
            decay = constants[n, 0]  # 0 for a delay, which so keeps the last value alone
            memory[at, 1] = memory[instructions[n, 2], 0] + decay * memory[at, 1]
            memory[at, 2] = 1 + decay * memory[at, 2]


@inline
def after_choice(
    program: Program,
    columns: Floats,
    t: int,
    trial: int,
    choice: float,
    outcome: float,
    memory: Floats,
) -> None:
    """Take in the trial's choice and its outcome."""
    last = len(program.instructions)
    run(program, program.n_early, last, columns, t, trial, choice, outcome, memory)
    remember(program, choice, outcome, memory)


@kernel
def fill_design(
    program: Program,
    columns: Floats,
    lengths: Ints,
    starts: Ints,
    choice: Floats,
    outcome: Floats,
    X: Floats,
    U: Floats,
    Z: Floats,
) -> None:
    """Sequence n begins with no history, at trial `starts[n]` of its session."""
    t = 0
    for n, length in enumerate(lengths):
        memory = np.zeros((len(program.instructions), 3))
        for trial in range(starts[n], starts[n] + length):
            before_choice(program, columns, t, trial, memory, X, U, Z)
            after_choice(program, columns, t, trial, choice[t], outcome[t], memory)
            t += 1
