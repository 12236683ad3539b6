"""The task's reward schedule: each choice's probability of reward, and whether rewards wait."""

import numpy as np
import pandas as pd

from statewise.errors import InputError
from statewise.io.trials.rows import Rows
from statewise.io.trials.settings import TableSettings
from statewise.support.arrays import Floats, Ints, first_rows

_EVIDENCE = 3.0  # nats, in favour of baiting
_MARGIN = 1e-3  # so that one odd trial at a probability of 0 or 1 decides nothing


def read_reward_probabilities(rows: Rows, settings: TableSettings) -> Floats | None:
    """(trial, choice), or NaN for an empty cell. A choice with no column is never rewarded."""
    if not settings.reward_probabilities:
        return None
    columns = [settings.reward_probabilities.get(choice) for choice in settings.choices]
    values = np.column_stack(
        [rows.numbers(name) if name else np.zeros(len(rows.table)) for name in columns]
    )
    in_percent = (values > 1).sum() > ((values > 0) & (values <= 1)).sum()
    most = 100 if in_percent else 1
    if (wrong := np.argwhere((values < 0) | (values > most))).size:
        row, choice = wrong[0].tolist()
        raise InputError(
            f"{rows.locate(row)}: column {columns[choice]!r} holds {values[row, choice]:g}, but "
            f"its reward probabilities must lie between 0 and {most}."
        )
    return values / most


def best_choice(probabilities: Floats | None) -> Floats | None:
    """(trial,): the choice that is likeliest to be rewarded, or NaN if there is no single one."""
    if probabilities is None:
        return None
    best = probabilities == probabilities.max(axis=1, keepdims=True)
    return np.where(best.sum(axis=1) == 1, best.argmax(axis=1), np.nan)


def is_baited(probabilities: Floats, choice: Floats, outcome: Floats, lengths: Ints) -> bool:
    """Whether the outcomes are clearly likelier if a reward waits until it is collected."""
    evidence = 0.0
    for c, fresh in enumerate(probabilities.T):
        emptied = np.roll(choice == c, 1)
        emptied[first_rows(lengths)] = True
        waiting = 1 - pd.Series(1 - fresh).groupby(emptied.cumsum()).cumprod().to_numpy()
        taken = (choice == c) & ~np.isnan(fresh + outcome)
        chances = np.clip([waiting[taken], fresh[taken]], _MARGIN, 1 - _MARGIN)
        baited, plain = np.log(np.where(outcome[taken] > 0, chances, 1 - chances)).sum(axis=1)
        evidence += baited - plain
    return bool(evidence > _EVIDENCE)
