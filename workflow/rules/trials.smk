# From the study's source of trials to trials.nc, and from the fitted states back to its rows.

from statewise.io.files import search_tables

TABLE = STUDY.choice.table.plain()
SOURCE = {}  # the inputs that hold the user's rows; simulated trials have none
TABLES = []  # the user's files

if STUDY.trials is not None:
    try:
        files = search_tables(STUDY.trials, ibl=TABLE["format"] == "ibl").files
    except InputError as error:
        sys.exit(f"In `trials`: {error}")
    TABLES = [str(file) for file in files]
    SOURCE["tables"] = as_inputs(TABLES)

elif STUDY.choice.download:
    SOURCE["manifest"] = f"{OUT}/download/manifest.csv"

    # The tables are no outputs of the rule, so a failed job keeps them and the next one resumes.
    # It has no `code` parameter: checksums vouch for the files, whatever fetched them.
    rule download_ibl:
        output:
            SOURCE["manifest"],
        log:
            f"{OUT}/logs/download_ibl.log",
        localrule: True  # a cluster's compute nodes often have no network
        conda:
            ENVIRONMENT
        params:
            download=verbatim(STUDY.choice.download.plain()),
        script:
            "../scripts/trials/download_ibl.py"

elif not STUDY.choice.simulate:
    sys.exit("The study has no trials: set `trials`, `choice.download` or `choice.simulate`.")


if SOURCE:

    rule read_trials:
        input:
            **SOURCE,
        output:
            f"{OUT}/trials.nc",
        log:
            f"{OUT}/logs/read_trials.log",
        priority: CHECKS_FIRST
        conda:
            ENVIRONMENT
        params:
            code=code("trials/read.py"),
            table=verbatim(TABLE),
            source=verbatim(STUDY.trials),
            files=lambda wildcards: [(file, stamp(file)) for file in TABLES],
        script:
            "../scripts/trials/read.py"

else:

    rule simulate_trials:
        output:
            f"{OUT}/trials.nc",
        log:
            f"{OUT}/logs/simulate_trials.log",
        priority: CHECKS_FIRST
        conda:
            ENVIRONMENT
        params:
            code=code("trials/simulate.py"),
            cohort=STUDY.choice.simulate.plain(),
            seed=STUDY.seed,
        script:
            "../scripts/trials/simulate.py"


rule export_trials:
    input:
        **SOURCE,
        trials=f"{OUT}/trials.nc",
        states=f"{OUT}/states.nc",
    output:
        csv=f"{OUT}/trials.csv",
        parquet=f"{OUT}/trials.parquet",
    log:
        f"{OUT}/logs/export_trials.log",
    conda:
        ENVIRONMENT
    params:
        code=code("trials/export.py"),
        table=verbatim(TABLE if SOURCE else None),
        state_names=verbatim(LOOKS.state_names),
        source=verbatim(STUDY.trials),
        files=lambda wildcards: [(file, stamp(file)) for file in TABLES],
    script:
        "../scripts/trials/export.py"
