"""From the study's source of trials to trials.nc, and from the fitted states back to its rows."""

from statewise.io.files import find_tables

TARGETS += [f"{OUT}/trials.csv", f"{OUT}/trials.parquet"]

# Users' text reaches `params` through functions, where braces are not taken for wildcards.
TABLE = STUDY.choice.table.plain()
SOURCE = {}  # the inputs that hold the user's rows; simulated trials have none
TABLES = []  # the user's files

if STUDY.trials is not None:
    try:
        files = find_tables(STUDY.trials, ibl=TABLE["format"] == "ibl")
    except InputError as error:
        sys.exit(f"In `trials`: {error}")
    TABLES = [str(file) for file in files]
    SOURCE["tables"] = [file for file in TABLES if "{" not in file]  # no input's name can hold a brace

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
            download=lambda wildcards: STUDY.choice.download.plain(),
        script:
            "../scripts/download_ibl.py"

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
        conda:
            ENVIRONMENT
        params:
            code=code("read_trials.py"),
            table=lambda wildcards: TABLE,
            source=lambda wildcards: STUDY.trials,
            files=lambda wildcards: [(file, stamp(file)) for file in TABLES],
        script:
            "../scripts/read_trials.py"

else:

    rule simulate_trials:
        output:
            f"{OUT}/trials.nc",
        log:
            f"{OUT}/logs/simulate_trials.log",
        conda:
            ENVIRONMENT
        params:
            code=code("simulate_trials.py"),
            cohort=STUDY.choice.simulate.plain(),
            seed=STUDY.seed,
        script:
            "../scripts/simulate_trials.py"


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
        code=code("export_trials.py"),
        table=lambda wildcards: TABLE if SOURCE else None,
        source=lambda wildcards: STUDY.trials,
        files=lambda wildcards: [(file, stamp(file)) for file in TABLES],
    script:
        "../scripts/export_trials.py"
