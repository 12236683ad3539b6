"""Fill Numba's cache once, so that the jobs that follow do not each compile."""

import numpy as np

from statewise.pipeline.job import running
from statewise.spikes.design.binning import from_counts
from statewise.spikes.model import SpikeGLMHMM

with running(snakemake) as job:
    design = from_counts(np.random.default_rng(0).poisson(1, (200, 2)), bin_width=0.05)
    SpikeGLMHMM(2, penalty=1.0, n_starts=1, tolerance=0.01, **job.settings).fit(design)
