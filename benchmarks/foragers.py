"""Simulated agents in a bandit task, written without any of statewise's covariates."""

import numpy as np
import pandas as pd
from scipy.special import softmax


def foragers(
    learning,
    forgetting,
    *,
    gain=4.0,
    habit=0.0,
    choices="LR",
    sessions=4,
    trials=400,
    baited=False,
    switching=0.0,
    seed=0,
):
    """A trial table with one Q-learning subject for each pair of rates.

    The best choice pays on 60% of trials and the others on 10%, in blocks of 50 trials. `gain` is
    the weight on the values, and `habit` that on the previous choice, for all or for each subject.
    With the chance `switching` on each trial, a subject stops using its values or starts again. It
    goes on learning meanwhile.
    """
    rng, n_subjects, C = np.random.default_rng(seed), len(learning), len(choices)
    subject, session = np.divmod(np.arange(n_subjects * sessions), sessions)
    learning, forgetting, gain, habit = (
        np.broadcast_to(each, n_subjects)[subject, None]
        for each in (learning, forgetting, gain, habit)
    )
    values, chosen, waiting = np.zeros((3, len(subject), C))
    best, rows = rng.integers(C, size=len(subject)), []
    engaged = np.ones((len(subject), 1), bool)
    for trial in range(trials):
        if switching:
            engaged ^= rng.random(engaged.shape) < switching
        if trial % 50 == 0:
            best = (best + rng.integers(1, C, len(subject))) % C
        chances = np.where(np.eye(C)[best], 0.6, 0.1)
        waiting = np.maximum(waiting * baited, rng.random(chances.shape) < chances)
        p = softmax(engaged * gain * values + habit * chosen, axis=1)
        choice = (rng.random((len(p), 1)) > p.cumsum(axis=1)[:, :-1]).sum(axis=1)
        chosen = np.eye(C)[choice]
        reward = (waiting * chosen).sum(axis=1)
        waiting *= 1 - chosen
        values += np.where(chosen, learning * (reward[:, None] - values), -forgetting * values)
        rows.append([subject, session, choice, reward, *chances.T])
    columns = ["subject", "session", "choice", "reward", *(f"p_{name}" for name in choices)]
    table = pd.DataFrame(np.transpose(rows, (2, 0, 1)).reshape(-1, len(columns)), columns=columns)
    table = table.astype(dict.fromkeys(columns[:4], int))
    return table.assign(choice=np.array(list(choices))[table["choice"]])


def table_settings(choices="LR"):
    chances = {name: f"p_{name}" for name in choices}
    return {"choices": list(choices), "outcome": "reward", "reward_probabilities": chances}
