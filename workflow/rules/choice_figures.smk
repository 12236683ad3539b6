"""From the choice fits to summaries, and from those to the paper's figures.

The figures for each K in `also_show` end in `_K5` and so on, as does the summary behind them.
"""

ALSO_SHOWN = {f"_K{k}": k for k in sorted(CHOICE.also_show) if k != K}
FIXED_FITS = [pooled_file(K, "fixed"), subjects_file(K, "fixed")] * (TRANSITIONS != "fixed" and K != 1)

# The figures that each job draws: its name, their names, and the ending of their files.
FIGURE_JOBS = [
    ("draw_choice_models", ["figure_1", "figure_2", "figure_3", "figure_4"], ""),
    ("draw_choice_states", ["figure_5", "figure_6", "figure_7"] + ["fixed_transitions"] * bool(FIXED_FITS), ""),
] + [(f"draw_choice{ending}", [f"figure_{n}" for n in range(2, 8)], ending) for ending in ALSO_SHOWN]
RECORD = {name: f"{OUT}/sections/{name}.json" for name in ("exclusions", "fits")}

SUMMARIES += [f"{OUT}/summaries/behaviour.nc"]


rule summarise_choices:
    input:
        trials=f"{OUT}/trials.nc",
        design=design_file(),
        scores=[SELECTION, f"{OUT}/summaries/subject_scores.nc"] + [f"{OUT}/summaries/prior_search.nc"] * bool(CHOICE.prior_sds),
        pooled=[pooled_file(k, label) for k in STATE_GRID for label in ["fixed", *DRIVEN_GRID]],
        subjects=[subjects_file(), *FIXED_FITS[1:], *map(subjects_file, STATE_GRID)],
        shown=[*map(pooled_file, [K, *ALSO_SHOWN.values()]), *FIXED_FITS[:1]],
    output:
        task=f"{OUT}/summaries/task.nc",
        scores=f"{OUT}/summaries/scores.nc",
        fits=f"{OUT}/summaries/fits.nc",
        behaviour=[f"{OUT}/summaries/behaviour{ending}.nc" for ending in ["", *ALSO_SHOWN]],
    log:
        f"{OUT}/logs/summarise_choices.log",
    priority: 15
    conda:
        ENVIRONMENT
    params:
        code=code("summarise_choices.py"),
        seed=STUDY.seed,
        fits=[[[pooled_file(k), subjects_file(k)], FIXED_FITS * (k == K)] for k in [K, *ALSO_SHOWN.values()]],
    script:
        "../scripts/summarise_choices.py"


for name, figures, ending in FIGURE_JOBS:
    record = RECORD if "figure_1" in figures else {}  # one job also writes these sections
    category = f"Choices, with {ALSO_SHOWN[ending]} states" if ending else "Choices"
    drawn = [file for figure in figures for file in figure_files(figure + ending, category)]
    TARGETS.extend(drawn)
    SECTIONS.extend([*drawn[2::3], *record.values()])

    rule:
        name:
            name
        input:
            task=f"{OUT}/summaries/task.nc",
            scores=f"{OUT}/summaries/scores.nc",
            behaviour=f"{OUT}/summaries/behaviour{ending}.nc",
            reported=f"{OUT}/summaries/behaviour.nc",
            fits=[f"{OUT}/summaries/fits.nc"] * bool(record),
        output:
            figures=drawn,
            **record,
        log:
            f"{OUT}/logs/{name}.log",
        conda:
            ENVIRONMENT
        params:
            code=code("draw_choice_figures.py"),
            figures=figures,
            recovery=CHOICE.recovery,
        script:
            "../scripts/draw_choice_figures.py"
