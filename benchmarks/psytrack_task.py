"""Runs in PsyTrack's own environment: python -m benchmarks.psytrack_task CASE.npz FOLD

It tunes and predicts as PsyTrack's own `crossValidate` does, for one of five folds, and prints
the masked trials, their log-likelihoods and the CPU time as JSON.
"""

import json
import sys
import time

import numpy as np
from psytrack.helper.crossValidation import split_data, xval_loglike
from psytrack.hyperOpt import hyperOpt

case, fold = np.load(sys.argv[1]), int(sys.argv[2])
n_weights = case["X"].shape[1]
data = {"y": case["y"].astype(int) + 1, "inputs": {"x": case["X"]}, "dayLength": case["lengths"]}
train, test = (folds[fold] for folds in split_data(data, F=5, seed=0))
guess = {"sigInit": 2.0**4, "sigma": np.full(n_weights, 2.0**-4)}
guess["sigDay"] = guess["sigma"].copy()
weights = {"x": n_weights}

began = time.process_time()
_, _, path, _ = hyperOpt(train, guess, weights, ["sigma", "sigDay"], hess_calc=None)
log_likelihoods, _ = xval_loglike(test, path, train["missing_trials"], weights)
result = {"seconds": time.process_time() - began, "masked": test["test_inds"].tolist()}
print(json.dumps(result | {"log_likelihoods": log_likelihoods.tolist()}))
