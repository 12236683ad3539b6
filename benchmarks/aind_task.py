"""Runs in the environment of aind-dynamic-foraging-models: python -m benchmarks.aind_task CASE.npz

It fits Q-learning with forgetting and a bias to one session, with the package's own defaults, and
prints the log-likelihood, the two rates and the CPU time as JSON.
"""

import json
import sys
import time

import numpy as np
from aind_dynamic_foraging_models.generative_model import ForagerQLearning

case = np.load(sys.argv[1])
forager = ForagerQLearning(
    number_of_learning_rate=1, number_of_forget_rate=1, choice_kernel="none", seed=0
)
began = time.process_time()
fit, _ = forager.fit(case["choice"], case["reward"], DE_kwargs={"workers": 1, "seed": 0})
seconds = time.process_time() - began
rates = [fit.params["learn_rate"], fit.params["forget_rate_unchosen"]]
print(json.dumps({"seconds": seconds, "log_likelihood": fit.log_likelihood, "rates": rates}))
