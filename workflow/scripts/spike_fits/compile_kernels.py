"""Fill Numba's cache once, so that the jobs that follow do not each compile."""

import numpy as np

from statewise.pipeline.job import running
from statewise.spikes.contest.scores import score_folds
from statewise.spikes.design.binning import from_counts
from statewise.spikes.fitting.settings import Fitting

with running(snakemake) as job:
    counts = np.random.default_rng(0).poisson(1, (200, 2))
    design = from_counts(counts, {}, [50] * 4, bin_width=0.05)
    fitting = Fitting(penalty=1.0, tolerance=0.01, **job.settings)
    score_folds(design, [2], fitting, n_folds=2, share=slice(1))  # the verdict's kernels too
