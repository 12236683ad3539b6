"""From every stage's summaries and sections to findings.csv and report.html."""

from importlib.resources import files as package_files

UNSHOWN = {"spikes": {"source": {"download": {"url"}}}}  # an address may hold a token
PICTURES = [file for file in TARGETS if file.endswith(".png")]
TARGETS += [f"{OUT}/findings.csv", f"{OUT}/report.html"]


report: "../report/workflow.rst"


rule write_findings:
    input:
        SUMMARIES,
    output:
        report(f"{OUT}/findings.csv", category="Findings"),
    log:
        f"{OUT}/logs/write_findings.log",
    conda:
        ENVIRONMENT
    params:
        code=code("write_findings.py"),
        published=lambda wildcards: STUDY.published,
    script:
        "../scripts/write_findings.py"


rule write_report:
    input:
        summaries=SUMMARIES,
        sections=SECTIONS,
        pictures=PICTURES,
    output:
        report(f"{OUT}/report.html", category="Findings"),
    log:
        f"{OUT}/logs/write_report.log",
    conda:
        ENVIRONMENT
    params:
        code=code("write_report.py"),
        template=code_hash(package_files("statewise.report") / "page.html"),
        study=lambda wildcards: STUDY.model_dump(mode="json", exclude_none=True, exclude=UNSHOWN),
    script:
        "../scripts/write_report.py"
