# The names of the spike study's files, and how its stages are split into jobs.

SPIKES = STUDY.spikes
SPIKE_FITS = f"{OUT}/spikes"
SPIKE_DESIGN = f"{SPIKE_FITS}/design.nc"
SPIKE_CHOSEN = f"{SPIKE_FITS}/fits/chosen.nc"  # a copy of the fit that `n_states: auto` reports
SPIKE_KERNELS = f"{SPIKE_FITS}/kernels_compiled"
SPIKE_VARIANTS = ["reference", *dict.fromkeys(SPIKES.ablations)] if SPIKES.ablations else []
SPIKE_FITTING = {"seed": STUDY.seed, **SPIKES.fitting.plain()}

# Into how many jobs each stage is split.
SPIKE_JOBS = {
    "folds": min(SPIKES.jobs, SPIKES.folds),
    "held_out": min(SPIKES.jobs, SPIKES.held_out.first or SPIKES.jobs) if SPIKES.held_out else 0,
    "ablations": min(SPIKES.jobs, len(SPIKE_VARIANTS)),
}


wildcard_constraints:
    spike_job=r"\d+",
    spike_jobs=r"\d+",
    spike_states=r"[2-9]|\d\d",


def spike_fit_file(n_states):
    return f"{SPIKE_FITS}/fits/{n_states}_states.nc"


def spike_choice():
    """The input from which a job learns the reported number of states, if that is `auto`."""
    return {"chosen": SPIKE_CHOSEN} if SPIKES.n_states == "auto" else {}


def spike_results():
    """The files of what a question may need. analyses/spikes/readers.py reads them."""
    results = {
        "design": SPIKE_DESIGN,
        "model": SPIKE_CHOSEN if SPIKES.n_states == "auto" else spike_fit_file(SPIKES.n_states),
        "glm": spike_fit_file(1),
        "models": [spike_fit_file(count) for count in SPIKES.state_counts],
    }
    for stage, n in SPIKE_JOBS.items():
        results[stage] = [f"{SPIKE_FITS}/{stage}/{job + 1}_of_{n}.nc" for job in range(n)]
    return results
