"""From trials to designs, to cross-validated fits of the cohort and of each subject."""


include: "choice_names.smk"


TARGETS += [f"{OUT}/model.nc"]
SUMMARIES += [SELECTION, f"{OUT}/summaries/subject_scores.nc"]
SUMMARIES += [f"{OUT}/summaries/prior_search.nc"] * bool(CHOICE.prior_sds)


rule compile_choice_kernels:
    output:
        COMPILED,
    log:
        f"{OUT}/logs/compile_choice_kernels.log",
    priority: 100
    conda:
        ENVIRONMENT
    params:
        code=code("compile_choice_kernels.py"),
    script:
        "../scripts/compile_choice_kernels.py"


rule build_design:
    input:
        f"{OUT}/trials.nc",
    output:
        design_file("{transitions}"),
    log:
        f"{OUT}/logs/design_{{transitions}}.log",
    priority: 90
    conda:
        ENVIRONMENT
    params:
        code=code("build_design.py"),
        inputs=declared_inputs,
        folds=CHOICE.folds,
    script:
        "../scripts/build_design.py"


rule fit_pooled:
    input:
        design=design_file("{transitions}"),
        fixed=lambda wildcards: [] if wildcards.transitions == "fixed" else pooled_file(wildcards.n_states, "fixed"),
        compiled=COMPILED,
    output:
        pooled_file("{n_states}", "{transitions}"),
    log:
        f"{OUT}/logs/pooled_K{{n_states}}_{{transitions}}.log",
    threads: FIT_THREADS
    priority: lambda wildcards: 60 * (wildcards.transitions in ("fixed", TRANSITIONS)) + min(int(wildcards.n_states), 9)
    conda:
        ENVIRONMENT
    params:
        code=code("fit_pooled.py"),
        settings=fit_settings(CHOICE.pooled_starts),
    script:
        "../scripts/fit_pooled.py"


rule select_model:
    input:
        fixed=[pooled_file(k, "fixed") for k in STATE_GRID],
        driven=[pooled_file(k, transitions) for k in STATE_GRID for transitions in DRIVEN_GRID],
    output:
        SELECTION,
    log:
        f"{OUT}/logs/select_model.log",
    conda:
        ENVIRONMENT
    params:
        code=code("select_model.py"),
        settings={"state_counts": STATE_GRID, "taus": CHOICE.tau_grid, "n_states": K, "tau": CHOICE.tau},
    script:
        "../scripts/select_model.py"


rule fit_subjects:
    input:
        design=lambda wildcards: design_file(wildcards.transitions),
        pooled=pooled_file("{n_states}", "{transitions}"),
    output:
        subjects_file("{n_states}", "{transitions}"),
    log:
        f"{OUT}/logs/subjects_K{{n_states}}_{{transitions}}.log",
    wildcard_constraints:
        transitions=r"fixed|driven|tau-[\d.e+]+|tau-auto",
    # The most states take about as long as all the others together, and would finish last.
    threads: lambda wildcards: max(1, CORES // 2) if wildcards.n_states == str(max(STATE_GRID)) else FIT_THREADS
    priority: lambda wildcards: 30 + min(int(wildcards.n_states), 9)
    conda:
        ENVIRONMENT
    params:
        code=code("fit_subjects.py"),
        settings=fit_settings(CHOICE.subject_starts) | {"pooling": CHOICE.pooling},
    script:
        "../scripts/fit_subjects.py"


# Each alias is a copy of the candidate that the selection chose. Candidates are keyed by (K, τ),
# where None suits any.
ALIASES = {}
if TRANSITIONS == "tau-auto":
    TAUS = dict(zip(CHOICE.tau_grid, TAU_GRID))
    ALIASES["copy_preferred_tau"] = {design_file(): {(None, tau): design_file(label) for tau, label in TAUS.items()}} | {
        pooled_file(k): {(None, tau): pooled_file(k, label) for tau, label in TAUS.items()} for k in STATE_GRID[1:]
    }
if K == "auto":
    ALIASES["copy_preferred_states"] = {
        file("auto", transitions): {(k, None): file(k, transitions) for k in STATE_GRID}
        for file, transitions in [(pooled_file, TRANSITIONS), (pooled_file, "fixed"), (subjects_file, TRANSITIONS)]
    }

for name, aliases in ALIASES.items():

    rule:
        name:
            name
        input:
            selection=SELECTION,
            candidates=sorted({file for candidates in aliases.values() for file in candidates.values()}),
        output:
            list(aliases),
        log:
            f"{OUT}/logs/{name}.log",
        priority: 80
        conda:
            ENVIRONMENT
        params:
            code=code("copy_preferred.py"),
            candidates=[[[*key, file] for key, file in candidates.items()] for candidates in aliases.values()],
        script:
            "../scripts/copy_preferred.py"


if K == "auto" and TRANSITIONS != "fixed":

    use rule fit_subjects as fit_preferred_fixed with:
        input:
            design=design_file("fixed"),
            pooled=pooled_file("auto", "fixed"),
        output:
            subjects_file("auto", "fixed"),
        log:
            f"{OUT}/logs/subjects_Kauto_fixed.log",
        threads: FIT_THREADS
        priority: 30


rule score_subjects:
    input:
        fits=[subjects_file(k) for k in STATE_GRID],
        reported=subjects_file(),
    output:
        f"{OUT}/summaries/subject_scores.nc",
    log:
        f"{OUT}/logs/score_subjects.log",
    conda:
        ENVIRONMENT
    params:
        code=code("score_subjects.py"),
    script:
        "../scripts/score_subjects.py"


rule search_priors:
    input:
        design=design_file(),
        pooled=pooled_file(),
    output:
        f"{OUT}/summaries/prior_search.nc",
    log:
        f"{OUT}/logs/search_priors.log",
    threads: FIT_THREADS
    priority: 20
    conda:
        ENVIRONMENT
    params:
        code=code("search_priors.py"),
        settings=fit_settings(1) | {"prior_sds": CHOICE.prior_sds},
    script:
        "../scripts/search_priors.py"


rule decode_states:
    input:
        design=design_file(),
        pooled=pooled_file(),
        subjects=subjects_file(),
    output:
        model=f"{OUT}/model.nc",
        states=f"{OUT}/states.nc",
    log:
        f"{OUT}/logs/decode_states.log",
    priority: 25
    conda:
        ENVIRONMENT
    params:
        code=code("decode_states.py"),
    script:
        "../scripts/decode_states.py"
