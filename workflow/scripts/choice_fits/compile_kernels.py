"""Fill Numba's cache once, so that the jobs that follow do not each compile."""

from pathlib import Path

import numpy as np

from statewise.choice.model import ChoiceGLMHMM
from statewise.pipeline.job import running

with running(snakemake) as job:
    X, y = np.linspace(-1, 1, 64)[:, None], np.arange(64) % 2
    ChoiceGLMHMM(n_states=1).fit(X, y).session_log_likelihoods(X, y)
    Path(job.output[0]).touch()
