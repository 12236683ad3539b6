# From trials to designs, to cross-validated fits of the cohort and of each subject.

from statewise.pipeline.choice_pieces import ChoicePieces

PIECES = ChoicePieces(CHOICE, TABLES)
SUBJECT_SETTINGS = fit_settings(CHOICE.subject_starts) | {"pooling": CHOICE.pooling}


rule compile_choice_kernels:
    output:
        COMPILED,
    log:
        f"{OUT}/logs/compile_choice_kernels.log",
    priority: 100
    conda:
        ENVIRONMENT
    params:
        code=code("choice_fits/compile_kernels.py"),
    script:
        "../scripts/choice_fits/compile_kernels.py"


rule build_design:
    input:
        f"{OUT}/trials.nc",
    output:
        design_file("{transitions}"),
    log:
        f"{OUT}/logs/design_{{transitions}}.log",
    priority: CHECKS_FIRST
    conda:
        ENVIRONMENT
    params:
        code=code("choice_fits/build_design.py"),
        inputs=declared_inputs,
        folds=CHOICE.folds,
        seed=STUDY.seed if CHOICE.fits_rates else 0,
    script:
        "../scripts/choice_fits/build_design.py"


rule check_covariates:
    """A mistake in covariates or signals that only later stages use stops the run now."""
    input:
        f"{OUT}/trials.nc",
    output:
        touch(f"{OUT}/designs/covariates_checked"),
    log:
        f"{OUT}/logs/check_covariates.log",
    priority: CHECKS_FIRST
    conda:
        ENVIRONMENT
    params:
        code=code("choice_fits/check_covariates.py"),
        sets=verbatim(list(COVARIATE_SETS.values())),
        timed=verbatim(CHOICE.only_inputs().plain() if CHOICE.response_time else None),
        signals=verbatim([signal.plain() for signal in CHOICE.signals]),
    script:
        "../scripts/choice_fits/check_covariates.py"


rule fit_pooled:
    input:
        design=design_file("{transitions}"),
        fixed=simpler_fits,
        compiled=COMPILED,
        pieces=pooled_pieces,
    output:
        pooled_file("{n_states}", "{transitions}"),
    log:
        f"{OUT}/logs/pooled_K{{n_states}}_{{transitions}}.log",
    priority:
        lambda wildcards: fit_priority(
            wildcards, 60 if wildcards.transitions in ("fixed", TRANSITIONS) else 0
        )
    conda:
        ENVIRONMENT
    threads: FIT_THREADS
    params:
        code=code("choice_fits/fit_pooled.py"),
        settings=fit_settings(CHOICE.pooled_starts),
    script:
        "../scripts/choice_fits/fit_pooled.py"


rule run_contest:
    input:
        design=design_file(CONTEST_TRANSITIONS),
        compiled=COMPILED,
        pieces=pieces_of("contest", PIECES.of_contest()),
    output:
        CONTEST,
    log:
        f"{OUT}/logs/run_contest.log",
    priority: 75  # the reported K may wait for it
    conda:
        ENVIRONMENT
    threads: FIT_THREADS
    params:
        code=code("choice_fits/run_contest.py"),
        settings=CHOICE.contest_options(STUDY.seed),
    script:
        "../scripts/choice_fits/run_contest.py"


rule fit_subjects:
    input:
        design=lambda wildcards: design_file(wildcards.transitions),
        pooled=pooled_file("{n_states}", "{transitions}"),
        pieces=subjects_pieces,
        own=lambda wildcards: own_states_pieces() if is_judged(wildcards) else [],
    output:
        subjects_file("{n_states}", "{transitions}"),
    log:
        f"{OUT}/logs/subjects_K{{n_states}}_{{transitions}}.log",
    wildcard_constraints:
        transitions=r"fixed|driven|tau-[\d.e+]+|tau-auto",
    priority: lambda wildcards: fit_priority(wildcards, 30)
    conda:
        ENVIRONMENT
    threads: FIT_THREADS
    params:
        code=code("choice_fits/fit_subjects.py"),
        settings=SUBJECT_SETTINGS,
        judge=is_judged,
    script:
        "../scripts/choice_fits/fit_subjects.py"


for name, aliases in preferred_copies().items():

    rule:
        name:
            name
        input:
            selection=SELECTION,
            candidates=sorted(
                {file for candidates in aliases.values() for _, _, file in candidates}
            ),
        output:
            list(aliases),
        log:
            f"{OUT}/logs/{name}.log",
        priority: 80
        conda:
            ENVIRONMENT
        params:
            code=code("choice_fits/copy_preferred.py"),
            candidates=list(aliases.values()),
        script:
            "../scripts/choice_fits/copy_preferred.py"


if K == "auto":

    rule judge_preferred:
        """The subjects' fits at the preferred K, with whether their states are the cohort's."""
        input:
            design=design_file(),
            pooled=pooled_file(),
            candidates=[subjects_file(k) for k in STATE_GRID],
            own=own_states_pieces(),
        output:
            subjects_file(),
        log:
            f"{OUT}/logs/judge_preferred.log",
        priority: 40
        conda:
            ENVIRONMENT
        threads: FIT_THREADS
        params:
            code=code("choice_fits/judge_preferred.py"),
        script:
            "../scripts/choice_fits/judge_preferred.py"


if K == "auto" and TRANSITIONS != "fixed":

    use rule fit_subjects as fit_preferred_fixed with:
        input:
            design=design_file("fixed"),
            pooled=pooled_file("auto", "fixed"),
            pieces=pieces_of("subjects_Kauto_fixed", PIECES.of_subject_fits(STATE_GRID[-1])),
            own=[],
        output:
            subjects_file("auto", "fixed"),
        log:
            f"{OUT}/logs/subjects_Kauto_fixed.log",
        priority: 30
        threads: FIT_THREADS


rule search_priors:
    input:
        design=design_file(),
        pooled=pooled_file(),
    output:
        summary_file("prior_search"),
    log:
        f"{OUT}/logs/search_priors.log",
    priority: 20
    conda:
        ENVIRONMENT
    threads: FIT_THREADS
    params:
        code=code("choice_fits/search_priors.py"),
        settings=fit_settings(1) | {"prior_sds": CHOICE.prior_sds},
    script:
        "../scripts/choice_fits/search_priors.py"


rule fit_covariate_set:
    input:
        trials=f"{OUT}/trials.nc",
        pooled=pooled_file(),
    output:
        f"{OUT}/pooled/set_{{digest}}.nc",
    log:
        f"{OUT}/logs/pooled_set_{{digest}}.log",
    priority: 22
    conda:
        ENVIRONMENT
    threads: FIT_THREADS
    params:
        code=code("choice_fits/fit_covariate_set.py"),
        inputs=lambda wildcards: COVARIATE_SETS[wildcards.digest],
        tau=None if CHOICE.tau == "auto" else CHOICE.tau,
    script:
        "../scripts/choice_fits/fit_covariate_set.py"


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
        code=code("choice_fits/decode_states.py"),
        table=verbatim(TABLE if SOURCE else None),
    script:
        "../scripts/choice_fits/decode_states.py"


rule fit_synthetic:
    input:
        design=design_file(),
        pooled=lambda wildcards: pooled_file(K, SYNTHETIC_SETS[wildcards.truth]),
        subjects=lambda wildcards: subjects_file(K, SYNTHETIC_SETS[wildcards.truth]),
    output:
        f"{OUT}/synthetic/{{truth}}.nc",
    log:
        f"{OUT}/logs/synthetic_{{truth}}.log",
    wildcard_constraints:
        truth="|".join(SYNTHETIC_SETS),
    priority: 28
    conda:
        ENVIRONMENT
    threads: FIT_THREADS
    params:
        code=code("choice_fits/fit_synthetic.py"),
        settings={"n_starts": CHOICE.recovery_starts},
    script:
        "../scripts/choice_fits/fit_synthetic.py"
