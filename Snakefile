from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"


if STUDY.choice:

    include: "workflow/rules/trials.smk"
    include: "workflow/rules/choice_fits.smk"
    include: "workflow/rules/choice_figures.smk"
    include: "workflow/rules/choice_questions.smk"
    include: "workflow/rules/choice_record.smk"


if STUDY.spikes:

    include: "workflow/rules/spikes.smk"


include: "workflow/rules/report.smk"
include: "workflow/rules/results.smk"


rule all:
    default_target: True
    input:
        TARGETS,
