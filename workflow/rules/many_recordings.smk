# A study of many recordings: a few jobs for each, and the summary across them.
#
# All are read before any is fitted, so that a bad file stops the run at once. The figures have a
# job of their own, so that an edit to them refits nothing.

from importlib.resources import files as package_files

from statewise.io.recordings.discovery import list_recordings
from statewise.io.recordings.layout import megabytes_read
from statewise.io.recordings.path_names import FOLDER_NAME
from statewise.plots.settings import require_known

try:
    RECORDINGS, PASSED_OVER = list_recordings(STUDY.recordings, SPIKES.source)
except InputError as error:
    sys.exit(str(error))

ACROSS = "spike_recordings"  # the name of the summary, its figure and its section
EACH = f"{OUT}/recordings/{{recording}}"
SPIKES_ARE_FEW = False  # the rules for one recording ask, but none of them runs
FIT_SETTINGS = SPIKES.model_dump(mode="json", exclude={"source", "design", "figures", "jobs"})

# The questions of each recording: those that come with its fits, and those that need no other fit.
WITH_FITS = ["spike_verdict", "spike_validation"]
OF_EACH = [one for one in QUESTIONS if one.model == "spikes" and one.when(SPIKES)]
OF_MODEL = [one for one in OF_EACH if set(one.needs) <= {"design", "model"}]
DRAWN = {q.name: f"{q.package}.figure" for q in OF_EACH if q in OF_MODEL or q.name in WITH_FITS}
EXAMPLES = {f"example_{name}": name for name in DRAWN}
LOOKS_OF_EACH = LOOKS.model_dump(include={"spike_state_colours", "labels", "formats"})

# The example may be named by its folder of results, or as the report names it.
FOLDERS = {name: folder for folder, one in RECORDINGS.items() for name in (one.label, folder)}
try:
    require_known(
        "example_recording", "recording", filter(None, [LOOKS.example_recording]), FOLDERS
    )
except InputError as error:
    sys.exit(str(error))


wildcard_constraints:
    recording=FOLDER_NAME,


def of_each_recording(file):
    """Such as every `design.nc`, `model.nc` or `overview.nc`."""
    return [f"{OUT}/recordings/{name}/{file}" for name in RECORDINGS]


def listed(wildcards):
    return RECORDINGS[wildcards.recording]


def with_companions(files):
    """With what is written beside an overview. They are no outputs, as one left out has none."""
    names = ["report.html", "findings.csv", *(file for q in OF_MODEL for file in q.files)]
    names += [f"summaries/{question.name}.nc" for question in OF_MODEL]
    names += [f"figures/{name}.{kind}" for name in DRAWN for kind in LOOKS.suffixes]
    names += [f"sections/{name}.json" for name in DRAWN]
    folders = [Path(file).parent for file in files if Path(file).name == "overview.nc"]
    return [*files, *(str(folder / name) for folder in folders for name in names)]


def lacks_a_companion(overview):
    present = [Path(file).exists() for file in with_companions([overview])[1:]]
    return any(present) and not all(present)


def overviews(_):
    """Snakemake does not watch their companions, so it is told to redo those that lost one."""
    files = of_each_recording("overview.nc")
    if workflow.is_main_process:
        workflow.dag.forcefiles.update(filter(lacks_a_companion, files))
    return files


rule recording_design:
    input:
        lambda wildcards: as_inputs(listed(wildcards).files),
    output:
        f"{EACH}/design.nc",
    log:
        f"{OUT}/logs/recording_design_{{recording}}.log",
    priority: CHECKS_FIRST
    conda:
        ENVIRONMENT
    resources:
        mem_mb=lambda wildcards, attempt: reading_memory(
            megabytes_read(listed(wildcards).files), attempt
        ),
        runtime=lambda wildcards, input, attempt: reading_time(
            megabytes_read(listed(wildcards).files), input, attempt
        ),
    params:
        code=code("many_recordings/build_design.py"),
        listed=lambda wildcards: listed(wildcards)._asdict(),
        stamps=lambda wildcards: [stamp(file) for file in listed(wildcards).files],
        design=verbatim(SPIKES.design.plain()),
        needs=STUDY.include_recordings.plain()
        | {"min_trials": max(STUDY.include_recordings.min_trials, SPIKES.folds)},
        min_rate=SPIKES.fitting.min_rate,
    script:
        "../scripts/many_recordings/build_design.py"


rule check_recordings:
    """No fit waits for this, or adding a recording would redo them all. It only goes first."""
    input:
        of_each_recording("design.nc"),
    output:
        touch(f"{SPIKE_FITS}/recordings_checked"),
    log:
        f"{OUT}/logs/check_recordings.log",
    priority: CHECKS_FIRST
    conda:
        ENVIRONMENT
    params:
        code=code("many_recordings/check.py"),
        figures=verbatim(SPIKES.figures.plain()),
    script:
        "../scripts/many_recordings/check.py"


rule recording_fits:
    """The reported model and the verdict, after the recording's `spike_folds`."""
    input:
        folds=lambda wildcards: fold_files(
            f"{OUT}/recordings/{wildcards.recording}",
            megabytes_read(listed(wildcards).files) < SMALL_MEGABYTES,
        ),
        design=f"{EACH}/design.nc",
        kernels=SPIKE_KERNELS,
    output:
        **{name: f"{EACH}/summaries/{name}.nc" for name in WITH_FITS},
        model=f"{EACH}/model.nc",
        scores=f"{EACH}/scores.nc",
    log:
        f"{OUT}/logs/recording_fits_{{recording}}.log",
    priority: 30
    conda:
        ENVIRONMENT
    params:
        code=code("many_recordings/fit.py"),
        settings=verbatim({"spikes": FIT_SETTINGS, "seed": STUDY.seed}),
    script:
        "../scripts/many_recordings/fit.py"


rule recording_figures:
    """A recording's other summaries, its state tables, its figures and its own report."""
    input:
        **rules.recording_fits.output,
        design=f"{EACH}/design.nc",
    output:
        f"{EACH}/overview.nc",
    log:
        f"{OUT}/logs/recording_figures_{{recording}}.log",
    priority: 20
    conda:
        ENVIRONMENT
    params:
        code=code("many_recordings/draw.py", *DRAWN.values(), *called_by(OF_MODEL)),
        template=code_hash(package_files("statewise.report") / "page.html"),
        questions=verbatim(calls_of(OF_MODEL, SPIKES)),
        writers=writers_of(OF_MODEL),
        drawn=DRAWN,
        study=lambda wildcards: {
            "name": listed(wildcards).label,
            "title": "",
            "description": f"One recording of the study {STUDY.name}.",
            "seed": STUDY.seed,
            "recording": listed(wildcards).paths,
            "spikes": SPIKES.plain() | {"source": listed(wildcards).source},
            "figures": LOOKS_OF_EACH,
            "published": {},
        },
    script:
        "../scripts/many_recordings/draw.py"


rule summarise_recordings:
    """The summary across recordings with its figure, and copies of one recording's figures."""
    input:
        overviews=overviews,
        checked=rules.check_recordings.output,
    output:
        **{name: figure_files(name, "Spikes") for name in [ACROSS, *EXAMPLES]},
        summary=summary_file(ACROSS),
        table=f"{OUT}/recordings.csv",
    log:
        f"{OUT}/logs/summarise_recordings.log",
    conda:
        ENVIRONMENT
    params:
        code=code("many_recordings/summarise.py"),
        examples=EXAMPLES,
        example=verbatim(FOLDERS.get(LOOKS.example_recording)),
        notes=verbatim(PASSED_OVER),
    script:
        "../scripts/many_recordings/summarise.py"
