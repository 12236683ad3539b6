# The names of the spike study's files, and how its stages are split into jobs.

from functools import cache

SPIKES = STUDY.spikes
SPIKE_FITS = f"{OUT}/spikes"
SPIKE_DESIGN = f"{SPIKE_FITS}/design.nc"
SPIKE_CHOSEN = f"{SPIKE_FITS}/fits/chosen.nc"  # a copy of the fit that `n_states: auto` reports
SPIKE_KERNELS = f"{SPIKE_FITS}/kernels_compiled"
SPIKE_VARIANTS = ["reference", *dict.fromkeys(SPIKES.ablations)] if SPIKES.ablations else []
SPIKE_FITTING = {"seed": STUDY.seed, **SPIKES.fitting.plain()}

SPIKE_FOLDER = f"{OUT}/recordings/{{recording}}" if STUDY.recordings else SPIKE_FITS  # of each

# Below these, a fold takes a few seconds, and starting a job for it would add half as much.
SMALL_MEGABYTES, SMALL_NEURON_SECONDS = 2, 50_000
USUAL_SPIKE_JOBS = 8


wildcard_constraints:
    spike_counts=r"\d+(_\d+)*",
    spike_job=r"\d+",
    spike_jobs=r"\d+",
    spike_states=r"[2-9]|\d\d",


def spike_fit_file(n_states):
    return f"{SPIKE_FITS}/fits/{n_states}_states.nc"


def spike_choice():
    """The input from which a job learns the reported number of states, if that is `auto`."""
    return {"chosen": SPIKE_CHOSEN} if SPIKES.n_states == "auto" else {}


def spike_shares(n_items, small=False):
    """The file of each job that a stage is split into."""
    suitable = 1 if small else USUAL_SPIKE_JOBS
    n = min(n_items, suitable if SPIKES.jobs == "auto" else SPIKES.jobs)
    return [f"{job + 1}_of_{n}.nc" for job in range(n)]


def counts_in(group):
    return [int(count) for count in group.split("_")]


@cache
def count_groups(folder):
    """The state counts that are cross-validated in the same jobs, such as ["1_2_3", "5"].

    A new study has one group, since each job takes time to start. Counts that are added later form
    another, which goes on from the first group's fits. The grouping changes no result.
    """
    names = {file.parent.name for file in Path(folder).glob("folds/[0-9]*/*_of_*.nc")}
    groups, left = [], set(SPIKES.state_counts)
    for name in sorted(names, key=lambda name: (1 not in counts_in(name), -len(name), name)):
        if left.issuperset(counts := counts_in(name)) and (groups or 1 in counts):
            groups.append(name)
            left -= set(counts)
    return sorted(groups + ["_".join(map(str, sorted(left)))] * bool(left), key=counts_in)


def fold_files(folder, small):
    shares = spike_shares(SPIKES.folds, small)
    return [f"{folder}/folds/{group}/{share}" for group in count_groups(folder) for share in shares]


def common_fits(wildcards):
    """The input from which a later group of counts goes on."""
    folder = SPIKE_FOLDER.replace("{recording}", wildcards.get("recording", ""))
    file = f"{wildcards.spike_job}_of_{wildcards.spike_jobs}_fits.nc"
    is_first = 1 in counts_in(wildcards.spike_counts)
    return {} if is_first else {"common": f"{folder}/folds/{count_groups(folder)[0]}/{file}"}


def spike_results():
    """The files of what a question may need. analyses/spikes/readers.py reads them."""
    results = {
        "design": SPIKE_DESIGN,
        "model": SPIKE_CHOSEN if SPIKES.n_states == "auto" else spike_fit_file(SPIKES.n_states),
        "glm": spike_fit_file(1),
        "models": [spike_fit_file(count) for count in SPIKES.state_counts],
    }
    n_held_out = (SPIKES.held_out.first or float("inf")) if SPIKES.held_out else 0
    for stage, shares in {
        "held_out": spike_shares(n_held_out),
        "ablations": spike_shares(len(SPIKE_VARIANTS), SPIKES_ARE_FEW),
    }.items():
        results[stage] = [f"{SPIKE_FITS}/{stage}/{share}" for share in shares]
    return results | {"folds": fold_files(SPIKE_FITS, SPIKES_ARE_FEW)}
