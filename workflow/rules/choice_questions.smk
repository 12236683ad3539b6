"""The questions that the config switches on. Each has a summary, a figure and a report section."""


SWITCHES = {
    "checks": CHOICE.checks,
    "groups": CHOICE.table.group,
    "pairwise": CHOICE.pairwise,
    "response_time": CHOICE.response_time,
    "recovery": CHOICE.recovery,
}
ANSWERS = {name: f"{OUT}/summaries/{name}.nc" for name in SWITCHES}
QUESTION_FIGURES = {name: figure_files(name, "Questions") for name, on in SWITCHES.items() if on}
SYNTHETIC_SETS = {"fixed": "fixed"} | ({} if TRANSITIONS == "fixed" or K == 1 else {"driven": TRANSITIONS})

SUMMARIES += [ANSWERS[name] for name in QUESTION_FIGURES]
SECTIONS += [files[-1] for files in QUESTION_FIGURES.values()]
TARGETS += [file for files in QUESTION_FIGURES.values() for file in files]


rule check_states:
    input:
        trials=f"{OUT}/trials.nc",
        design=design_file(),
        reported=pooled_file(),
        others=[pooled_file(k) for k in STATE_GRID],
    output:
        ANSWERS["checks"],
    log:
        f"{OUT}/logs/check_states.log",
    threads: FIT_THREADS
    conda:
        ENVIRONMENT
    params:
        code=code("check_states.py"),
    script:
        "../scripts/check_states.py"


rule compare_groups:
    input:
        design=design_file(),
        pooled=pooled_file(),
    output:
        ANSWERS["groups"],
    log:
        f"{OUT}/logs/compare_groups.log",
    conda:
        ENVIRONMENT
    params:
        code=code("compare_groups.py"),
    script:
        "../scripts/compare_groups.py"


rule compare_pairwise:
    input:
        design=design_file(),
        pooled=pooled_file(),
    output:
        ANSWERS["pairwise"],
    log:
        f"{OUT}/logs/compare_pairwise.log",
    threads: FIT_THREADS
    priority: 15
    conda:
        ENVIRONMENT
    params:
        code=code("compare_pairwise.py"),
    script:
        "../scripts/compare_pairwise.py"


rule compare_response_time:
    input:
        trials=f"{OUT}/trials.nc",
        pooled=pooled_file(),
    output:
        ANSWERS["response_time"],
    log:
        f"{OUT}/logs/compare_response_time.log",
    threads: FIT_THREADS
    priority: 15
    conda:
        ENVIRONMENT
    params:
        code=code("compare_response_time.py"),
        inputs=lambda wildcards: CHOICE.only_inputs().plain(),
    script:
        "../scripts/compare_response_time.py"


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
    threads: FIT_THREADS
    priority: 28
    conda:
        ENVIRONMENT
    params:
        code=code("fit_synthetic.py"),
        settings={"n_starts": CHOICE.recovery_starts},
    script:
        "../scripts/fit_synthetic.py"


rule summarise_recovery:
    input:
        [f"{OUT}/synthetic/{truth}.nc" for truth in sorted(SYNTHETIC_SETS)],
    output:
        ANSWERS["recovery"],
    log:
        f"{OUT}/logs/summarise_recovery.log",
    conda:
        ENVIRONMENT
    params:
        code=code("summarise_recovery.py"),
    script:
        "../scripts/summarise_recovery.py"


if QUESTION_FIGURES:

    rule question_figures:
        input:
            **{name: ANSWERS[name] for name in QUESTION_FIGURES},
        output:
            **{
                f"{name}_{kind}": file
                for name, files in QUESTION_FIGURES.items()
                for kind, file in zip(("png", "pdf", "section"), files)
            },
        log:
            f"{OUT}/logs/question_figures.log",
        conda:
            ENVIRONMENT
        params:
            code=code("question_figures.py"),
        script:
            "../scripts/question_figures.py"
