"""The last words of a run: its verdict, or why it failed and what to do."""

import json
import re
import shutil
import textwrap
from pathlib import Path

from statewise.pipeline.job_log import REFUSAL
from statewise.pipeline.results_folder import OUTDATED
from statewise.pipeline.stages import stage_of
from statewise.pipeline.watcher import Results, Step, Watcher

AGAIN = "Finished work is kept, and the same command goes on from there."
_MOST_SHOWN = 4  # warnings, or causes
_MEMORY = "Run it with fewer `--cores`, or where there is more memory."
_LOCKED = (
    "Another run of this study is using this folder, or one was killed before it could clean up. "
    "If none is still going, run `statewise run --unlock` and then this command again."
)


def verdict(results: Results) -> str:
    """The answers on whether there are states, the report's warnings, and its path."""
    from netCDF4 import Dataset  # xarray would double the time of a run with nothing to do

    paragraphs = []
    for file in filter(Path.is_file, results.summaries):
        with Dataset(file) as summary:
            label = " (simulated data)" if getattr(summary, "simulated", 0) else ""
            for question, text, is_verdict, *_ in json.loads(getattr(summary, "answers", "[]")):
                if is_verdict:
                    paragraphs.append(f"{question}{label}\n{_wrapped(text, '  ')}")
    sections = (json.loads(file.read_bytes()) for file in results.sections if file.is_file())
    warnings = list(dict.fromkeys(text for one in sections for text in one.get("warnings", ())))
    lines = [_wrapped(f"Warning: {text}") for text in warnings[:_MOST_SHOWN]]
    if len(warnings) > _MOST_SHOWN:
        lines.append(f"The report has all {len(warnings)} warnings.")
    paragraphs += ["\n".join(lines)] if lines else []
    return "\n\n".join([*paragraphs, f"The report is {results.folder / 'report.html'}"])


def failure(watcher: Watcher, failures: list[Step], log: Path | None) -> str:
    """The causes. `log` has Snakemake's output, unless that went to the screen."""
    output = log.read_text("utf-8", "replace") if log else ""
    causes = [_cause(step, output) for step in failures]
    if not causes:
        if any(kind == "LockException" for kind, _ in watcher.errors):
            return _LOCKED
        causes = [message for _, message in watcher.errors[:1]] or ["Snakemake failed."]
    lines = list(dict.fromkeys(causes))[:_MOST_SHOWN]
    refused = failures and all(REFUSAL in step.logged() for step in failures)
    if refused:
        lines.append(f"\nCorrect that, and run it again. {AGAIN}")
    elif log:
        lines.append(f"\nSnakemake's own account is in {log}")
    if watcher.results and (old := watcher.results.folder / OUTDATED / "report.html").exists():
        lines.append(f"The report of an earlier run is {old}")
    return "\n".join(lines)


def _cause(step: Step, output: str) -> str:
    logged = step.logged()
    if REFUSAL in logged:
        return logged.partition(REFUSAL)[2].strip()
    where = f"{stage_of(step.rule).words}: the step `{step.rule}`"
    # A script that fails in its imports has no log yet.
    raised = re.findall(r"^[\w.]+(?:Error|Exception): .+", logged or output, re.MULTILINE)
    if "Traceback" in logged and not raised:
        raised = logged.strip().splitlines()
    if not raised:
        return (
            f"{where} ended without a message, as when the system stops a job that is short of "
            f"memory or time. {_MEMORY} {AGAIN}"
        )
    if "MemoryError" in raised[-1]:
        return f"{where} ran out of memory. {_MEMORY} {AGAIN}"
    details = step.logs[0] if logged else "Snakemake's output"
    return (
        f"{where} failed with\n  {raised[-1]}\nIf that does not point to your files or your "
        f"installation, it is a fault in statewise: please report it, with {details}"
    )


def _wrapped(text: str, indent: str = "") -> str:
    width = min(shutil.get_terminal_size((100, 24)).columns, 100)
    return textwrap.fill(
        text, width, initial_indent=indent, subsequent_indent="  ", break_on_hyphens=False
    )
