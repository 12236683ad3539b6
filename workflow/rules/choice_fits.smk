"""From trials to designs, to cross-validated fits of the cohort and of each subject.

A fit's file is named after its K and its transitions: `fixed`, `tau-4`, or `driven` where no
covariate uses τ. A fit depends on no other point of the grid, so adding one reruns no other.
"""


CHOICE = STUDY.choice
STATE_GRID = CHOICE.state_grid
TAU_GRID = [f"tau-{tau:.12g}" for tau in CHOICE.tau_grid]
DRIVEN_GRID = TAU_GRID or ["driven" if CHOICE.transition_inputs else "fixed"]

# The reported model. Files named `auto` are copies of those that cross-validation prefers.
K = CHOICE.n_states
if len(DRIVEN_GRID) == 1:
    TRANSITIONS = DRIVEN_GRID[0]
else:
    TRANSITIONS = "tau-auto" if CHOICE.tau == "auto" else f"tau-{CHOICE.tau:.12g}"

SELECTION = f"{OUT}/summaries/selection.nc"
COMPILED = f"{OUT}/designs/kernels_compiled"
FIT_THREADS = max(1, (workflow.resource_settings.cores or 1) // 4)  # jobs scale better than threads


wildcard_constraints:
    n_states=r"\d+",
    transitions=r"fixed|driven|tau-[\d.e+]+",


def design_file(transitions=TRANSITIONS):
    return f"{OUT}/designs/{transitions}.nc"


def pooled_file(n_states=K, transitions=TRANSITIONS):
    """One state has no transitions, so it is fitted only once."""
    return f"{OUT}/pooled/K{n_states}_{'fixed' if str(n_states) == '1' else transitions}.nc"


def subjects_file(n_states=K, transitions=TRANSITIONS):
    return pooled_file(n_states, transitions).replace(f"{OUT}/pooled/", f"{OUT}/subjects/")


def fit_settings(n_starts):
    """`ChoiceGLMHMM`'s arguments but for K, with the number of folds."""
    return {"model": CHOICE.model_options(n_starts, STUDY.seed), "folds": CHOICE.folds, "seed": STUDY.seed}


def declared_inputs(wildcards):
    return CHOICE.only_inputs(transitions=wildcards.transitions != "fixed", response_time=False).plain()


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
        settings={"state_counts": STATE_GRID, "taus": CHOICE.tau_grid, "n_states": K, "tau": CHOICE.tau, "seed": STUDY.seed},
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
    threads: FIT_THREADS
    priority: lambda wildcards: 30 + min(int(wildcards.n_states), 9)
    conda:
        ENVIRONMENT
    params:
        code=code("fit_subjects.py"),
        settings=fit_settings(CHOICE.subject_starts) | {"pooling": CHOICE.pooling},
    script:
        "../scripts/fit_subjects.py"


def alias_rule(name, aliases):
    """A rule that copies, to each alias, the one of its candidates that the selection chose."""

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


# Candidates are keyed by (K, τ), where None suits any.
if TRANSITIONS == "tau-auto":
    TAUS = dict(zip(CHOICE.tau_grid, TAU_GRID))
    alias_rule(
        "copy_preferred_tau",
        {design_file(): {(None, tau): design_file(label) for tau, label in TAUS.items()}}
        | {pooled_file(k): {(None, tau): pooled_file(k, label) for tau, label in TAUS.items()} for k in STATE_GRID[1:]},
    )
if K == "auto":
    alias_rule(
        "copy_preferred_states",
        {
            file("auto", transitions): {(k, None): file(k, transitions) for k in STATE_GRID}
            for file, transitions in [(pooled_file, TRANSITIONS), (pooled_file, "fixed"), (subjects_file, TRANSITIONS)]
        },
    )

    if TRANSITIONS != "fixed":

        use rule fit_subjects as fit_preferred_fixed with:
            input:
                design=design_file("fixed"),
                pooled=pooled_file("auto", "fixed"),
            output:
                subjects_file("auto", "fixed"),
            log:
                f"{OUT}/logs/subjects_Kauto_fixed.log",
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
        seed=STUDY.seed,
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
