# From the choice fits to their scores, the paper's figures, and the record of how they went.


rule select_model:
    input:
        **{f"driven_{k}": [pooled_file(k, label) for label in DRIVEN_GRID] for k in STATE_GRID},
        fixed=[pooled_file(k, "fixed") for k in STATE_GRID],
        contest=CONTEST if K == "auto" and CHOICE.verdict else [],
    output:
        SELECTION,
    log:
        f"{OUT}/logs/select_model.log",
    conda:
        ENVIRONMENT
    params:
        code=code("choice_summaries/select_model.py"),
        settings={
            "state_counts": STATE_GRID,
            "taus": CHOICE.tau_grid,
            "n_states": K,
            "tau": CHOICE.tau,
        },
    script:
        "../scripts/choice_summaries/select_model.py"


rule score_subjects:
    input:
        fits=[subjects_file(k) for k in STATE_GRID],
        reported=subjects_file(),
    output:
        summary_file("subject_scores"),
    log:
        f"{OUT}/logs/score_subjects.log",
    conda:
        ENVIRONMENT
    params:
        code=code("choice_summaries/score_subjects.py"),
    script:
        "../scripts/choice_summaries/score_subjects.py"


rule summarise_choices:
    input:
        trials=f"{OUT}/trials.nc",
        design=design_file(),
        scores=SCORES,
        fits=[file for own, fixed in behaviour_fits().values() for file in own + fixed],
    output:
        **{name: summary_file(name) for name in behaviour_fits()},
        task=summary_file("task"),
        scores=summary_file("scores"),
    log:
        f"{OUT}/logs/summarise_choices.log",
    priority: 15
    conda:
        ENVIRONMENT
    params:
        code=code("choice_summaries/behaviour.py"),
        fits=behaviour_fits(),
    script:
        "../scripts/choice_summaries/behaviour.py"


for what, files in looks_to_check().items():

    # A misspelt name stops the run as soon as it can be known to be wrong. No fit waits for this.
    rule:
        name:
            f"check_{what}"
        input:
            **files,
        output:
            touch(f"{OUT}/designs/{what}_checked"),
        log:
            f"{OUT}/logs/check_{what}.log",
        priority: CHECKS_FIRST
        conda:
            ENVIRONMENT
        params:
            code=code("choice_summaries/check_looks.py"),
            looks=verbatim(LOOKS.plain()),
        script:
            "../scripts/choice_summaries/check_looks.py"


if LOOKS.example_subject:

    rule summarise_example:
        input:
            trials=f"{OUT}/trials.nc",
            design=design_file(),
            fits=[file for own, fixed in behaviour_fits().values() for file in own + fixed],
        output:
            **{name: example_file(name) for name in behaviour_fits()},
        log:
            f"{OUT}/logs/summarise_example.log",
        conda:
            ENVIRONMENT
        params:
            code=code("choice_summaries/example.py"),
            fits=behaviour_fits(),
            subject=verbatim(LOOKS.example_subject),
        script:
            "../scripts/choice_summaries/example.py"


for name, (figures, ending) in behaviour_figures().items():
    category = f"Choices, with {ALSO_SHOWN[ending]} states" if ending else "Choices"
    modules = {one: f"statewise.analyses.choice.behaviour.figures.{one}" for one in figures}

    rule:
        name:
            name
        input:
            task=summary_file("task"),
            scores=summary_file("scores"),
            behaviour=summary_file(f"behaviour{ending}"),
            reported=summary_file("behaviour"),
            example=example_file(f"behaviour{ending}") if LOOKS.example_subject else [],
        output:
            **{one: figure_files(one + ending, category) for one in figures},
        log:
            f"{OUT}/logs/{name}.log",
        priority: len(figures)  # the longest first, since these jobs end the run
        conda:
            ENVIRONMENT
        params:
            code=code("choice_summaries/draw.py", *modules.values()),
            figures=modules,
            recovery=CHOICE.recovery,
            looks=verbatim(LOOKS.plain()),
        script:
            "../scripts/choice_summaries/draw.py"


rule record_fits:
    input:
        task=summary_file("task"),
        pooled=[pooled_file(k, label) for k in STATE_GRID for label in ["fixed", *DRIVEN_GRID]],
        subjects=[subjects_file(), *fixed_fits()[1:], *map(subjects_file, STATE_GRID)],
        others=PRIOR_SEARCH + [summary_file(question.name) for question in asked("choice")],
    output:
        record=summary_file("fits"),
        exclusions=section_file("exclusions"),
        fits=section_file("fits"),
    log:
        f"{OUT}/logs/record_fits.log",
    conda:
        ENVIRONMENT
    params:
        code=code("choice_summaries/record_fits.py"),
        state_names=verbatim(LOOKS.state_names),
    script:
        "../scripts/choice_summaries/record_fits.py"
