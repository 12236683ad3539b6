# From every stage's summaries and sections to findings.csv, tables/ and report.html.

from importlib.resources import files as package_files

UNSHOWN = {"spikes": {"source": {"download": {"url"}}}}  # an address may hold a token


report: "../report/workflow.rst"


rule write_findings:
    input:
        summaries=summaries(),
    output:
        tables=[f"{OUT}/{file}" for file in TABLE_FILES],
        findings=report(f"{OUT}/findings.csv", category="Findings"),
    log:
        f"{OUT}/logs/write_findings.log",
    conda:
        ENVIRONMENT
    params:
        code=code("report/findings.py"),
        published=verbatim(STUDY.published),
        names=verbatim(LOOKS.model_dump(include={"state_names", "spike_state_names", "labels"})),
        of_each_recording=list(DRAWN) if STUDY.recordings else [],
    script:
        "../scripts/report/findings.py"


rule write_report:
    input:
        summaries=summaries(),
        sections=sections(),
    output:
        report(f"{OUT}/report.html", category="Findings"),
    log:
        f"{OUT}/logs/write_report.log",
    conda:
        ENVIRONMENT
    params:
        code=code("report/page.py"),
        template=code_hash(package_files("statewise.report") / "page.html"),
        tables=TABLE_FILES,
        study=verbatim(STUDY.model_dump(mode="json", exclude_none=True, exclude=UNSHOWN)),
    script:
        "../scripts/report/page.py"
