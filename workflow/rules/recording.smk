# From the study's recording, which may be downloaded or simulated, to the spike design.

from statewise.io.recordings.layout import locate
from statewise.io.recordings.layout import megabytes_read

SPIKE_RECORDING, SPIKE_FILES = STUDY.recording, []
if SPIKE_RECORDING is not None:
    try:
        SPIKE_FILES = [str(file) for file in locate(SPIKE_RECORDING, SPIKES.source).files]
    except InputError as error:
        sys.exit(str(error))
elif SPIKES.source.download is not None:
    suffix = Path(SPIKES.source.download.url.split("?")[0]).suffix
    SPIKE_RECORDING = f"{OUT}/download/recording{suffix}"
    SPIKE_TABLES = (SPIKES.source.trials, SPIKES.source.events, SPIKES.source.positions)
    SPIKE_TABLES += (SPIKES.source.unit_table, *SPIKES.source.signal_files)
    SPIKE_FILES = [SPIKE_RECORDING, *filter(None, SPIKE_TABLES)]

    rule spike_download:
        output:
            SPIKE_RECORDING,
        log:
            f"{OUT}/logs/spike_download.log",
        localrule: True
        conda:
            ENVIRONMENT
        params:
            **SPIKES.source.download.plain(),
        script:
            "../scripts/recording/download.py"

elif SPIKES.source.simulate is None:
    sys.exit(
        "The spike study needs a recording: set `recording` in its config, or add --config recording=PATH."
    )

idle = set(SPIKES.source.changed()) - {"simulate"}
if SPIKE_RECORDING is None and idle:
    sys.exit(
        f"`spikes.source.{min(idle)}` has no effect on a simulated recording. Remove it, or set `recording`."
    )

if SPIKE_RECORDING is None:
    made = SPIKES.source.simulate
    SPIKES_ARE_FEW = made.neurons * made.trials * made.trial_duration < SMALL_NEURON_SECONDS
else:  # the plan must not change once a download has come
    SPIKES_ARE_FEW = bool(STUDY.recording) and megabytes_read(SPIKE_FILES) < SMALL_MEGABYTES


rule spike_design:
    input:
        as_inputs(SPIKE_FILES),
    output:
        SPIKE_DESIGN,
    log:
        f"{OUT}/logs/spike_design.log",
    priority: CHECKS_FIRST
    conda:
        ENVIRONMENT
    resources:
        mem_mb=lambda _, attempt: reading_memory(megabytes_read(SPIKE_FILES), attempt),
        runtime=lambda _, input, attempt: reading_time(megabytes_read(SPIKE_FILES), input, attempt),
    params:
        code=code("recording/build_design.py"),
        recording=verbatim(SPIKE_RECORDING),
        files=verbatim(SPIKE_FILES),
        stamps=lambda _: [
            stamp(file)
            for file in SPIKE_FILES
            if not file.startswith(f"{OUT}/download/") and Path(file).exists()
        ],
        source=verbatim(SPIKES.source.plain() | {"download": None}),  # an address may hold a token
        design=verbatim(SPIKES.design.plain()),
        seed=None if SPIKE_RECORDING else STUDY.seed,
    script:
        "../scripts/recording/build_design.py"


rule spike_check_figures:
    """Settings that do not suit the recording stop the run now, not after compiling and fitting."""
    input:
        design=SPIKE_DESIGN,
    output:
        touch(f"{SPIKE_FITS}/figures_checked"),
    log:
        f"{OUT}/logs/spike_check_figures.log",
    priority: CHECKS_FIRST
    conda:
        ENVIRONMENT
    params:
        code=code("recording/check_figures.py"),
        figures=verbatim(SPIKES.figures.plain()),
        held_out=verbatim(SPIKES.held_out and SPIKES.held_out.plain()),
        folds=SPIKES.folds,
        min_rate=SPIKES.fitting.min_rate,
    script:
        "../scripts/recording/check_figures.py"
