"""From the choice fits to summaries, and from those to the paper's figures.

The figures for each K in `also_show` end in `_K5` and so on, as does the summary behind them.
"""

ALSO_SHOWN = {f"_K{k}": k for k in sorted(CHOICE.also_show) if k != K}
FIXED_FITS = [pooled_file(K, "fixed"), subjects_file(K, "fixed")] * (TRANSITIONS != "fixed" and K != 1)

# What each summary of behaviour is made from, and the fixed-transition fits that it is set beside.
SHOWN_FITS = [[[pooled_file(), subjects_file(), f"{OUT}/states.nc"], FIXED_FITS]]
SHOWN_FITS += [[[pooled_file(k), subjects_file(k)], []] for k in ALSO_SHOWN.values()]

# The figures that each job draws: its name, their names, and the ending of their files.
FIGURE_JOBS = [
    ("draw_choice_models", ["figure_1", "figure_2", "figure_3", "figure_4"], ""),
    ("draw_choice_states", ["figure_5", "figure_6", "figure_7"] + ["fixed_transitions"] * bool(FIXED_FITS), ""),
] + [(f"draw_choice{ending}", [f"figure_{n}" for n in range(2, 8)], ending) for ending in ALSO_SHOWN]

SUMMARIES += [f"{OUT}/summaries/behaviour.nc"]


rule summarise_choices:
    input:
        trials=f"{OUT}/trials.nc",
        design=design_file(),
        scores=[SELECTION, f"{OUT}/summaries/subject_scores.nc"] + [f"{OUT}/summaries/prior_search.nc"] * bool(CHOICE.prior_sds),
        fits=[file for own, fixed in SHOWN_FITS for file in own + fixed],
    output:
        task=f"{OUT}/summaries/task.nc",
        scores=f"{OUT}/summaries/scores.nc",
        behaviour=[f"{OUT}/summaries/behaviour{ending}.nc" for ending in ["", *ALSO_SHOWN]],
    log:
        f"{OUT}/logs/summarise_choices.log",
    priority: 15
    conda:
        ENVIRONMENT
    params:
        code=code("summarise_choices.py"),
        fits=SHOWN_FITS,
    script:
        "../scripts/summarise_choices.py"


for name, figures, ending in FIGURE_JOBS:
    category = f"Choices, with {ALSO_SHOWN[ending]} states" if ending else "Choices"
    drawn = [file for figure in figures for file in figure_files(figure + ending, category)]
    TARGETS.extend(drawn)
    SECTIONS.extend(drawn[2::3])

    rule:
        name:
            name
        input:
            task=f"{OUT}/summaries/task.nc",
            scores=f"{OUT}/summaries/scores.nc",
            behaviour=f"{OUT}/summaries/behaviour{ending}.nc",
            reported=f"{OUT}/summaries/behaviour.nc",
        output:
            figures=drawn,
        log:
            f"{OUT}/logs/{name}.log",
        priority: len(figures)  # the longest first, since these jobs end the run
        conda:
            ENVIRONMENT
        params:
            code=code("draw_choice_figures.py"),
            figures=figures,
            recovery=CHOICE.recovery,
        script:
            "../scripts/draw_choice_figures.py"
