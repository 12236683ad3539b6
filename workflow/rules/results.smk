# What guards the results folder: before a run, as it starts, and as it ends.

import logging
import time

from snakemake.persistence.file import FilePersistence

from statewise.pipeline.job_log import REFUSAL
from statewise.pipeline.results_folder import OUTDATED, ResultsFolder

BEGAN = time.time()

if workflow.is_main_process:  # a cluster's jobs read this file too
    RESULTS = ResultsFolder(
        OUT,
        STUDY,
        TABLES if STUDY.choice else [],
        SPIKE_FILES if STUDY.spikes and not STUDY.recordings else [],
        RECORDINGS.values() if STUDY.recordings else [],
    )
    try:
        RESULTS.refuse_another_study()
    except InputError as error:
        sys.exit(str(error))
    # For the closing words of `statewise run`. Under plain Snakemake, nothing listens.
    logging.getLogger("statewise.results").info(
        OUT, extra={"summaries": summaries(), "sections": sections()}
    )


def release_own_locks(persistence):
    while persistence._lockfile:
        Path(persistence._lockfile.popitem()[1]).unlink(missing_ok=True)


# Snakemake ends every run as `--unlock` does, by removing the locks of all runs in the folder.
FilePersistence.cleanup_locks = FilePersistence._delete_locks
FilePersistence.unlock = release_own_locks


onstart:
    due = [file for job in workflow.dag.needrun_jobs() for file in job.output]
    planned = [file for job in workflow.dag.jobs for file in (*job.output, *job.log)]
    if STUDY.recordings:
        planned, due = with_companions(planned), with_companions(due)
    RESULTS.begin(
        planned=planned,
        read=[file for job in workflow.dag.jobs for file in job.input],
        due=[] if workflow.touch else due,
        targets=targets(),
    )


def remove_blank_pictures():
    for name in filter(is_blank, figure_names()):
        for file in map(Path, picture_files(name)):
            if file.exists() and not file.stat().st_size:
                file.unlink()


onsuccess:
    RESULTS.finish()
    remove_blank_pictures()


onerror:
    remove_blank_pictures()
    # Snakemake's own account of the failure has pushed the cause off the screen.
    logs = (
        file for file in Path(OUT, "logs").glob("*.log") if file.stat().st_mtime > BEGAN - 1
    )
    for cause in {file.read_text("utf-8").partition(REFUSAL)[2] for file in logs} - {""}:
        print(REFUSAL + cause, file=sys.stderr)
    if Path(OUT, OUTDATED, "report.html").exists():
        print(f"The report of an earlier run is in {OUT}/{OUTDATED}.", file=sys.stderr)
