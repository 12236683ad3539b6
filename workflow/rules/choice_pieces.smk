# In a large study, jobs that each do a piece of a stage of choice_fits.smk, which joins them.

PIECE = "{piece}_of_{pieces}"


use rule fit_pooled as fit_pooled_piece with:
    input:
        design=design_file("{transitions}"),
        fixed=simpler_fits,
        compiled=COMPILED,
    output:
        f"{OUT}/pieces/pooled_K{{n_states}}_{{transitions}}/{PIECE}.nc",
    log:
        f"{OUT}/logs/pooled_K{{n_states}}_{{transitions}}_{PIECE}.log",


use rule run_contest as run_contest_piece with:
    input:
        design=design_file(CONTEST_TRANSITIONS),
        compiled=COMPILED,
    output:
        f"{OUT}/pieces/contest/{PIECE}.nc",
    log:
        f"{OUT}/logs/run_contest_{PIECE}.log",


rule fit_subjects_piece:
    input:
        design=lambda wildcards: design_file(wildcards.transitions),
        pooled=pooled_file("{n_states}", "{transitions}"),
    output:
        f"{OUT}/pieces/subjects_K{{n_states}}_{{transitions}}/{PIECE}.nc",
    log:
        f"{OUT}/logs/subjects_K{{n_states}}_{{transitions}}_{PIECE}.log",
    wildcard_constraints:
        n_states=r"\d+|auto",
        transitions=r"fixed|driven|tau-[\d.e+]+|tau-auto",
    priority: lambda wildcards: fit_priority(wildcards, 30)
    conda:
        ENVIRONMENT
    threads: FIT_THREADS
    params:
        code=code("choice_fits/fit_subjects.py"),
        settings=SUBJECT_SETTINGS,
        judge=False,
    script:
        "../scripts/choice_fits/fit_subjects.py"


rule judge_piece:
    input:
        design=design_file(),
        pooled=pooled_file(),
        pieces=(
            []
            if K == "auto"
            else pieces_of(f"subjects_K{K}_{TRANSITIONS}", PIECES.of_subject_fits(K))
        ),
        candidates=[subjects_file(k) for k in STATE_GRID] if K == "auto" else [],
    output:
        f"{OUT}/pieces/own_states/{PIECE}.nc",
    log:
        f"{OUT}/logs/own_states_{PIECE}.log",
    priority: 40
    conda:
        ENVIRONMENT
    threads: FIT_THREADS
    params:
        code=code("choice_fits/find_own_states.py"),
    script:
        "../scripts/choice_fits/find_own_states.py"
