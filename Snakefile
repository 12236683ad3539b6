from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/targets.smk"


if STUDY.choice:

    include: "workflow/rules/choice_names.smk"
    include: "workflow/rules/trials.smk"
    include: "workflow/rules/choice_fits.smk"
    include: "workflow/rules/choice_summaries.smk"


if STUDY.spikes:

    include: "workflow/rules/spike_names.smk"
    include: f"workflow/rules/{'many_recordings' if STUDY.recordings else 'recording'}.smk"
    include: "workflow/rules/spike_fits.smk"


include: "workflow/rules/questions.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/results.smk"


rule all:
    default_target: True
    input:
        targets(),
