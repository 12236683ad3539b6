# From the spike design to fits to all the data, held-out scores and ablations.


rule spike_kernels:
    """Compile once, before the jobs fan out."""
    output:
        touch(SPIKE_KERNELS),
    log:
        f"{OUT}/logs/spike_kernels.log",
    priority: 50
    conda:
        ENVIRONMENT
    params:
        code=code("spike_fits/compile_kernels.py"),
        settings={"distribution": SPIKES.fitting.distribution},
    script:
        "../scripts/spike_fits/compile_kernels.py"


rule spike_glm:
    """The neurons, their penalties and the one-state model, which the fits to all data start from."""
    input:
        design=SPIKE_DESIGN,
        kernels=SPIKE_KERNELS,
    output:
        spike_fit_file(1),
    log:
        f"{OUT}/logs/spike_glm.log",
    priority: 45
    conda:
        ENVIRONMENT
    params:
        code=code("spike_fits/fit.py"),
        settings={"n_states": 1, **SPIKE_FITTING},
    script:
        "../scripts/spike_fits/fit.py"


rule spike_fit:
    input:
        design=SPIKE_DESIGN,
        start=spike_fit_file(1),
    output:
        spike_fit_file("{spike_states}"),
    log:
        f"{OUT}/logs/spike_fit_{{spike_states}}.log",
    priority: 30
    conda:
        ENVIRONMENT
    params:
        code=code("spike_fits/fit.py"),
        settings=lambda wildcards: {"n_states": int(wildcards.spike_states), **SPIKE_FITTING},
    script:
        "../scripts/spike_fits/fit.py"


rule spike_choose:
    """For `n_states: auto`: the fit with the number of states that the folds prefer."""
    input:
        folds=spike_results()["folds"],
        models=spike_results()["models"],
    output:
        SPIKE_CHOSEN,
    log:
        f"{OUT}/logs/spike_choose.log",
    priority: 45
    conda:
        ENVIRONMENT
    params:
        code=code("spike_fits/choose.py"),
    script:
        "../scripts/spike_fits/choose.py"


rule spike_held_out:
    """Leave one trial out: the reported model, its shuffle and the one-state GLM."""
    input:
        **spike_choice(),
        design=SPIKE_DESIGN,
        kernels=SPIKE_KERNELS,
    output:
        f"{SPIKE_FITS}/held_out/{{spike_job}}_of_{{spike_jobs}}.nc",
    log:
        f"{OUT}/logs/spike_held_out_{{spike_job}}_of_{{spike_jobs}}.log",
    priority: 12  # after the verdict, whose fit to all the trials would otherwise run alone at the end
    conda:
        ENVIRONMENT
    params:
        code=code("spike_fits/held_out.py"),
        settings=lambda _: {
            "n_states": SPIKES.n_states,
            "held_out": SPIKES.held_out.plain(),
            "fitting": SPIKES.fitting.plain(),
            "seed": STUDY.seed,
        },
    script:
        "../scripts/spike_fits/held_out.py"


rule spike_folds:
    """Cross-validate some numbers of states, and their rivals for the verdict."""
    input:
        unpack(common_fits),
        design=f"{SPIKE_FOLDER}/design.nc",
        kernels=SPIKE_KERNELS,
    output:
        scores=f"{SPIKE_FOLDER}/folds/{{spike_counts}}/{{spike_job}}_of_{{spike_jobs}}.nc",
        common=f"{SPIKE_FOLDER}/folds/{{spike_counts}}/{{spike_job}}_of_{{spike_jobs}}_fits.nc",
    log:
        f"{OUT}/logs/spike_folds_{'{recording}_' if STUDY.recordings else ''}"
        "{spike_counts}_states_{spike_job}_of_{spike_jobs}.log",
    priority: 43
    conda:
        ENVIRONMENT
    params:
        code=code("spike_fits/folds.py"),
        settings=lambda wildcards: {
            "state_counts": counts_in(wildcards.spike_counts),
            "folds": SPIKES.folds,
            "fitting": SPIKES.fitting.plain(),
            "seed": STUDY.seed,
        },
    script:
        "../scripts/spike_fits/folds.py"


rule spike_ablations:
    input:
        **spike_choice(),
        design=SPIKE_DESIGN,
        glm=spike_fit_file(1),
    output:
        f"{SPIKE_FITS}/ablations/{{spike_job}}_of_{{spike_jobs}}.nc",
    log:
        f"{OUT}/logs/spike_ablations_{{spike_job}}_of_{{spike_jobs}}.log",
    priority: 42  # a variant that struggles can be the longest job, so it must not come last
    conda:
        ENVIRONMENT
    params:
        code=code("spike_fits/ablations.py"),
        settings=lambda wildcards: {
            "variants": SPIKE_VARIANTS[int(wildcards.spike_job) - 1 :: int(wildcards.spike_jobs)],
            "n_states": SPIKES.n_states,
            "fitting": SPIKES.fitting.plain() | {"max_iterations": SPIKES.ablation_iterations},
            "seed": STUDY.seed,
        },
    script:
        "../scripts/spike_fits/ablations.py"
