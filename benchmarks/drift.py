"""The drifting GLM: beside PsyTrack, its bands' coverage, and its speed on a large cohort."""

import json
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.peers import python_of
from benchmarks.timing import DATA, ROOT, duration, fastest, one_core, print_table
from statewise import DriftingGLM

FOLDS = {"mouse": 5, "rat": 1}  # of five: PsyTrack takes minutes for each of the rat's
SESSIONS, TRIALS, ANIMALS = 10, 500, 40  # in the study of the bands


def animals():
    """Each animal's name, X, y and lengths. The rat has the regressors of PsyTrack's authors."""
    mouse, rat = (pd.read_parquet(DATA / f"data/learning/{name}.parquet") for name in FOLDS)
    side = 2.0 * (mouse["choice"] == "right") - 1
    previous = side.groupby(mouse["session"]).shift(fill_value=0)
    columns = {
        "mouse": [np.tanh(5 * mouse["contrast"]), previous],
        "rat": [rat[name] for name in rat if name.startswith(("tone", "psytrack"))],
    }
    for name, table in {"mouse": mouse, "rat": rat}.items():
        X = np.column_stack([*columns[name], np.ones(len(table))])
        y = (table["choice"] == "right").to_numpy(float)
        yield name, X, y, table.groupby("session").size().to_numpy()


def _psytrack(X, y, lengths, fold):
    python = python_of("psytrack", ["psytrack==2.0.2"])
    with tempfile.TemporaryDirectory() as folder:
        np.savez(file := Path(folder, "case.npz"), X=X, y=y, lengths=lengths)
        command = [python, "-m", "benchmarks.psytrack_task", file, str(fold)]
        printed = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
    return json.loads(printed.splitlines()[-1])


def _tune_and_predict(X, y, lengths, masked):
    model = DriftingGLM().fit(X, y, lengths=lengths, masked=masked)
    probabilities = model.predict_masked(X, y, lengths=lengths, masked=masked)
    return np.log(probabilities[np.arange(masked.sum()), y[masked].astype(int)])


def beside_psytrack():
    rows = []
    for name, X, y, lengths in animals():
        scores, seconds = np.full((2, len(y)), np.nan), np.zeros(2)
        for fold in range(FOLDS[name]):
            theirs = _psytrack(X, y, lengths, fold)
            masked = np.isin(np.arange(len(y)), theirs["masked"])
            action = partial(_tune_and_predict, X, y, lengths, masked)
            took, ours = fastest(action, clock=time.process_time)
            coin = np.log(np.where(y[masked], y[~masked].mean(), 1 - y[~masked].mean()))
            scores[:, masked] = (np.array([ours, theirs["log_likelihoods"]]) - coin) / np.log(2)
            seconds += took, theirs["seconds"]
        # The standard error of the gain, with sessions as the samples.
        gain, session = scores[0] - scores[1], np.arange(len(lengths)).repeat(lengths)
        sums = np.bincount(session, np.nan_to_num(gain - np.nanmean(gain)))
        error = sums.std(ddof=1) * np.sqrt(len(sums)) / np.isfinite(gain).sum()
        rows.append(
            {
                "Animal": name,
                "Masked trials": f"{np.isfinite(gain).sum():,}",
                "statewise": f"{np.nanmean(scores[0]):.4f}",
                "PsyTrack": f"{np.nanmean(scores[1]):.4f}",
                "Gain ± s.e.": f"{np.nanmean(gain):+.4f} ± {error:.4f}",
                "statewise, a fold": duration(seconds[0] / FOLDS[name]),
                "PsyTrack, a fold": duration(seconds[1] / FOLDS[name]),
                "Lead": f"{seconds[1] / seconds[0]:,.0f} ×",
            }
        )
    print_table("Bits a masked trial, and CPU time to tune and predict", rows)


def _from_the_model(n_choices, spread, X, rng):
    true = DriftingGLM.from_parameters(
        weights=np.outer(np.linspace(1.5, -1.5, n_choices - 1), [1, 0]),
        lapses=np.full(n_choices, 0.02),
        spreads=spread * np.array([[0.6, 1], [1, 1], [0.6, 0.6]]),
        time_constants=[30, 1_000, 10, 3],
    )
    return true.simulate(X, lengths=[TRIALS] * SESSIONS, seed=int(rng.integers(2**32)))[:2]


def _along(gain, bias, X, rng):
    """The weights follow these functions of the time, which runs from 0 to 1."""
    now = np.linspace(0, 1, len(X), endpoint=False)
    weights = np.column_stack([gain(now), bias(now)])
    return 1.0 * (rng.random(len(X)) < expit((weights * X).sum(axis=1))), weights


TRUTHS = {
    "The model": partial(_from_the_model, 2, 0.5),
    "The model, with a third of that drift": partial(_from_the_model, 2, 0.5 / 3),
    "The model, with twice that drift": partial(_from_the_model, 2, 1.0),
    "The model, with three choices": partial(_from_the_model, 3, 0.5),
    "No drift": partial(_from_the_model, 2, 0.0),
    "Ramps": partial(_along, lambda t: 3 * t, lambda t: 1 - 2 * t),
    "A ramp in each session": partial(_along, lambda t: 3 - 2 * (t * SESSIONS % 1), np.zeros_like),
    "One step": partial(_along, lambda t: 0.5 + 2 * (t > 0.45), lambda t: 1.0 * (t < 0.65)),
    "A step every 125 trials": partial(_along, np.ones_like, lambda t: 2 * (t * 40 // 1 % 2) - 1),
}


def coverage():
    rows, lengths = [], [TRIALS] * SESSIONS
    for name, truth in TRUTHS.items():
        shares = []
        for rng in map(np.random.default_rng, range(ANIMALS)):
            X = np.column_stack([rng.normal(size=sum(lengths)), np.ones(sum(lengths))])
            y, weights = truth(X, rng)
            paths = DriftingGLM().fit(X, y, lengths=lengths).weight_paths(X, y, lengths=lengths)
            shares.append(((paths["low"] <= weights) & (weights <= paths["high"])).mean().item())
        rows.append(
            {
                "Truth": name,
                "Covered": f"{np.mean(shares):.1%}",
                "Worst animal": f"{min(shares):.0%}",
            }
        )
    print_table("Simulated weights within their 95% bands", rows)


def cohort():
    rng, n_sessions, rows = np.random.default_rng(0), 2_000, []
    X = np.column_stack([rng.normal(size=(n_sessions * TRIALS, 23)), np.ones(n_sessions * TRIALS)])
    spreads = np.zeros((3, 24))
    spreads[:, [0, -1]] = 0.4
    arrays = {"lengths": [TRIALS] * n_sessions, "subjects": np.arange(n_sessions) // 80}
    weights = [2, *rng.normal(0, 0.1, 23)]
    true = DriftingGLM.from_parameters(weights=weights, lapses=[0.02, 0.03], spreads=spreads)
    y = true.simulate(X, **arrays).choices
    model = DriftingGLM()
    for name, action in {
        "Fit": lambda: model.fit(X, y, **arrays),
        "Score": lambda: model.session_log_likelihoods(X, y, **arrays),
    }.items():
        began = time.process_time()
        action()
        rows.append({"Task": name, "CPU time": duration(time.process_time() - began)})
    print_table("A million simulated trials, with 24 covariates of which 2 drift", rows)


def main():
    with one_core():
        if DATA is not None:
            beside_psytrack()
        coverage()
        cohort()
