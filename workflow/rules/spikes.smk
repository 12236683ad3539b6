"""The spike model: recording → design → fits and held-out scores → summaries → figures."""

from statewise.io.recordings.layout import locate
from statewise.io.recordings.size import megabytes_read

SPIKES = STUDY.spikes
SPIKE_FITS = f"{OUT}/spikes"
SPIKE_DESIGN = f"{SPIKE_FITS}/design.nc"
SPIKE_KERNELS = f"{SPIKE_FITS}/kernels_compiled"
SPIKE_VARIANTS = ["reference", *dict.fromkeys(SPIKES.ablations)] if SPIKES.ablations else []
SPIKE_FITTING = {"seed": STUDY.seed, **SPIKES.fitting.plain()}

# Into how many jobs each stage is split. Job i of n takes every nth item, from the ith.
SPIKE_JOBS = {
    "folds": min(SPIKES.jobs, SPIKES.folds),
    "held_out": min(SPIKES.jobs, SPIKES.held_out.first or SPIKES.jobs),
    "ablations": min(SPIKES.jobs, len(SPIKE_VARIANTS)),
}
SPIKE_TOPICS = ["validation", "selection", "states"] + ["ablations"] * bool(SPIKE_VARIANTS)
SPIKE_FIGURES = {name: figure_files(f"spike_{name}", "Spikes") for name in SPIKE_TOPICS}

SPIKE_RECORDING, SPIKE_FILES = STUDY.recording, []
if SPIKE_RECORDING is not None:
    try:
        SPIKE_FILES = [str(file) for file in locate(SPIKE_RECORDING, SPIKES.source).files]
    except InputError as error:
        sys.exit(str(error))
elif SPIKES.source.download is not None:
    SPIKE_RECORDING = f"{OUT}/download/recording{Path(SPIKES.source.download.url.split('?')[0]).suffix}"
    SPIKE_TABLES = (SPIKES.source.trials, SPIKES.source.events, SPIKES.source.positions)
    SPIKE_FILES = [SPIKE_RECORDING, *filter(None, SPIKE_TABLES)]

    rule spike_download:
        output:
            SPIKE_RECORDING,
        params:
            **SPIKES.source.download.plain(),
        log:
            f"{OUT}/logs/spike_download.log",
        conda:
            ENVIRONMENT
        localrule: True
        script:
            "../scripts/spike_download.py"

elif SPIKES.source.simulate is None:
    sys.exit("The spike study needs a recording: set `recording` in its config, or add --config recording=PATH.")

if SPIKE_RECORDING is None and (idle := set(SPIKES.source.changed()) - {"simulate"}):
    sys.exit(f"`spikes.source.{min(idle)}` has no effect on a simulated recording. Remove it, or set `recording`.")

TARGETS += [file for files in SPIKE_FIGURES.values() for file in files]
TARGETS += [f"{SPIKE_FITS}/figures_checked"]
SUMMARIES += [f"{OUT}/summaries/spike_{name}.nc" for name in SPIKE_TOPICS]
SECTIONS += [files[-1] for files in SPIKE_FIGURES.values()]


wildcard_constraints:
    spike_job=r"\d+",
    spike_jobs=r"\d+",
    spike_states=r"[2-9]|\d\d",


rule spike_kernels:
    """Compile once, before the jobs fan out."""
    output:
        touch(SPIKE_KERNELS),
    params:
        code=code("spike_kernels.py"),
    log:
        f"{OUT}/logs/spike_kernels.log",
    priority: 50
    conda:
        ENVIRONMENT
    script:
        "../scripts/spike_kernels.py"


# Users' text reaches `params` through functions, where braces are not taken for wildcards.
rule spike_design:
    input:
        [file for file in SPIKE_FILES if not {"{", "}"} & set(file)],  # no input's name can hold a brace
    output:
        SPIKE_DESIGN,
    params:
        code=code("spike_design.py"),
        recording=lambda _: SPIKE_RECORDING,
        files=lambda _: SPIKE_FILES,
        stamps=lambda _: [stamp(file) for file in SPIKE_FILES if not file.startswith(f"{OUT}/download/") and Path(file).exists()],
        source=lambda _: SPIKES.source.plain() | {"download": None},  # an address may hold a token
        design=lambda _: SPIKES.design.plain(),
        seed=None if SPIKE_RECORDING else STUDY.seed,
    resources:
        # By the spikes, which a cluster's profile cannot see. Only the checksum reads a whole file.
        mem_mb=lambda _, attempt: attempt * int(4000 + 15 * megabytes_read(SPIKE_FILES)),
        runtime=lambda _, input, attempt: 3 ** (attempt - 1) * int(15 + megabytes_read(SPIKE_FILES) / 20 + input.size_mb / 3000),
    log:
        f"{OUT}/logs/spike_design.log",
    priority: 50
    conda:
        ENVIRONMENT
    script:
        "../scripts/spike_design.py"


rule spike_check_figures:
    """A misspelt column in the figures' settings stops the run now, not after every fit."""
    input:
        SPIKE_DESIGN,
    output:
        touch(f"{SPIKE_FITS}/figures_checked"),
    params:
        code=code("spike_check_figures.py"),
        figures=lambda _: SPIKES.figures.plain(),
    log:
        f"{OUT}/logs/spike_check_figures.log",
    priority: 50
    conda:
        ENVIRONMENT
    script:
        "../scripts/spike_check_figures.py"


rule spike_glm:
    """The neurons, their penalties and the one-state model, which the fits to all data start from."""
    input:
        design=SPIKE_DESIGN,
        kernels=SPIKE_KERNELS,
    output:
        f"{SPIKE_FITS}/fits/1_states.nc",
    params:
        code=code("spike_fit.py"),
        settings={"n_states": 1, **SPIKE_FITTING},
    log:
        f"{OUT}/logs/spike_glm.log",
    priority: 45
    conda:
        ENVIRONMENT
    script:
        "../scripts/spike_fit.py"


rule spike_fit:
    input:
        design=SPIKE_DESIGN,
        start=rules.spike_glm.output[0],
    output:
        f"{SPIKE_FITS}/fits/{{spike_states}}_states.nc",
    params:
        code=code("spike_fit.py"),
        settings=lambda wildcards: {"n_states": int(wildcards.spike_states), **SPIKE_FITTING},
    log:
        f"{OUT}/logs/spike_fit_{{spike_states}}.log",
    priority: 30
    conda:
        ENVIRONMENT
    script:
        "../scripts/spike_fit.py"


rule spike_held_out:
    """Leave one trial out: the reported model, its shuffle and the one-state GLM."""
    input:
        design=SPIKE_DESIGN,
        kernels=SPIKE_KERNELS,
    output:
        f"{SPIKE_FITS}/held_out/{{spike_job}}_of_{{spike_jobs}}.nc",
    params:
        code=code("spike_held_out.py"),
        settings=lambda _: {
            "n_states": SPIKES.n_states,
            "held_out": SPIKES.held_out.plain(),
            "fitting": SPIKES.fitting.plain(),
            "seed": STUDY.seed,
        },
    log:
        f"{OUT}/logs/spike_held_out_{{spike_job}}_of_{{spike_jobs}}.log",
    priority: 40
    conda:
        ENVIRONMENT
    script:
        "../scripts/spike_held_out.py"


rule spike_folds:
    """Cross-validate the state counts."""
    input:
        design=SPIKE_DESIGN,
        kernels=SPIKE_KERNELS,
    output:
        f"{SPIKE_FITS}/folds/{{spike_job}}_of_{{spike_jobs}}.nc",
    params:
        code=code("spike_folds.py"),
        settings={
            "state_counts": SPIKES.state_counts,
            "folds": SPIKES.folds,
            "fitting": SPIKES.fitting.plain(),
            "seed": STUDY.seed,
        },
    log:
        f"{OUT}/logs/spike_folds_{{spike_job}}_of_{{spike_jobs}}.log",
    priority: 20
    conda:
        ENVIRONMENT
    script:
        "../scripts/spike_folds.py"


rule spike_ablations:
    input:
        design=SPIKE_DESIGN,
        glm=rules.spike_glm.output[0],
    output:
        f"{SPIKE_FITS}/ablations/{{spike_job}}_of_{{spike_jobs}}.nc",
    params:
        code=code("spike_ablations.py"),
        settings=lambda wildcards: {
            "variants": SPIKE_VARIANTS[int(wildcards.spike_job) - 1 :: int(wildcards.spike_jobs)],
            "n_states": SPIKES.n_states,
            "fitting": SPIKES.fitting.plain() | {"max_iterations": SPIKES.ablation_iterations},
            "seed": STUDY.seed,
        },
    log:
        f"{OUT}/logs/spike_ablations_{{spike_job}}_of_{{spike_jobs}}.log",
    priority: 42  # a variant that struggles can be the longest job, so it must not come last
    conda:
        ENVIRONMENT
    script:
        "../scripts/spike_ablations.py"


rule spike_summaries:
    input:
        design=SPIKE_DESIGN,
        fits=[f"{SPIKE_FITS}/fits/{count}_states.nc" for count in SPIKES.state_counts],
        **{stage: [f"{SPIKE_FITS}/{stage}/{job + 1}_of_{n}.nc" for job in range(n)] for stage, n in SPIKE_JOBS.items()},
    output:
        **{name: f"{OUT}/summaries/spike_{name}.nc" for name in SPIKE_TOPICS},
    params:
        code=code("spike_summaries.py"),
        settings=lambda _: {"n_states": SPIKES.n_states, "figures": SPIKES.figures.plain()},
    log:
        f"{OUT}/logs/spike_summaries.log",
    conda:
        ENVIRONMENT
    script:
        "../scripts/spike_summaries.py"


rule spike_figures:
    input:
        **{name: f"{OUT}/summaries/spike_{name}.nc" for name in SPIKE_TOPICS},
    output:
        **{
            f"{name}_{kind}": file
            for name, files in SPIKE_FIGURES.items()
            for kind, file in zip(("png", "pdf", "section"), files)
        },
    params:
        code=code("spike_figures.py"),
    log:
        f"{OUT}/logs/spike_figures.log",
    conda:
        ENVIRONMENT
    script:
        "../scripts/spike_figures.py"
