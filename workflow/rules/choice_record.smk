"""The report's account of what was excluded, and of how every choice fit went."""

RECORD = {name: f"{OUT}/sections/{name}.json" for name in ("exclusions", "fits")}
SECTIONS[:0] = RECORD.values()  # the first of the report's appendices


rule record_fits:
    input:
        task=f"{OUT}/summaries/task.nc",
        pooled=[pooled_file(k, label) for k in STATE_GRID for label in ["fixed", *DRIVEN_GRID]],
        subjects=[subjects_file(), *FIXED_FITS[1:], *map(subjects_file, STATE_GRID)],
        others=[f"{OUT}/summaries/prior_search.nc"] * bool(CHOICE.prior_sds) + [ANSWERS[name] for name in QUESTION_FIGURES],
    output:
        record=f"{OUT}/summaries/fits.nc",
        **RECORD,
    log:
        f"{OUT}/logs/record_fits.log",
    conda:
        ENVIRONMENT
    params:
        code=code("record_fits.py"),
    script:
        "../scripts/record_fits.py"
