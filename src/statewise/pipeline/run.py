"""`statewise run`: Snakemake in this process, behind a progress display."""

import io
import logging
import os
import sys
import threading
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from datetime import datetime
from pathlib import Path
from typing import Any, TextIO

from snakemake.cli import args_to_api, parse_args
from snakemake.logging import logger

from statewise.errors import InputError
from statewise.pipeline import endings
from statewise.pipeline.display import Display
from statewise.pipeline.stopping import Interruption, end_local_jobs, remove_partial_files
from statewise.pipeline.watcher import Step, Watcher

# With any of these options, Snakemake's own output is the point.
_NO_DISPLAY = (
    *("dryrun", "touch", "unlock", "report", "reporter", "lint", "archive", "containerize"),
    *("dag", "rulegraph", "filegraph", "d3dag", "summary", "detailed_summary", "debug"),
    *("print_compilation", "generate_unit_tests", "immediate_submit", "edit_notebook"),
    *("list_", "cleanup_", "delete_", "conda_cleanup_envs", "conda_create_", "container_cleanup_"),
)
_TICK = 0.25  # seconds


def run(arguments: list[str], *, verbose: bool = False) -> int:
    """Run Snakemake with `arguments`, and return the exit status."""
    with redirect_stderr(io.StringIO()) as preamble:
        try:
            parser, options = parse_args(arguments)
        except SystemExit as stop:
            if not stop.code:  # it has printed its help or its version
                return 0
            parser = None
        except Exception as error:
            raise InputError(str(error)) from None
    if parser is None:
        fault = preamble.getvalue().rpartition("error: ")[2].strip()
        print(f"statewise: {fault}. `statewise run --help` lists the options.", file=sys.stderr)
        return 2

    given = (name for name, value in vars(options).items() if value)
    runs_jobs = not any(_is_no_display(name) for name in given)
    watcher, interruption, log = Watcher(), Interruption(), None
    with interruption.listening(), ExitStack() as stack:
        if runs_jobs and not verbose:
            name = f"{datetime.now():%Y-%m-%dT%H%M%S.%f}.statewise.log"
            log = Path(options.directory or "", ".snakemake/log", name).absolute()
            watcher.display = Display(stack.enter_context(_output_to(log)))
            stack.callback(watcher.display.close)
        sys.stderr.write(preamble.getvalue())
        succeeded, failures = _watch(parser, options, watcher, interruption)

    if not succeeded and watcher.forecast and watcher.results and runs_jobs:
        remove_partial_files(watcher.results.folder)
    if interruption.signal:
        print(f"statewise: Stopped. {endings.AGAIN}", file=sys.stderr)
        return 128 + interruption.signal
    if not succeeded and runs_jobs:
        raise InputError(endings.failure(watcher, failures, log))
    if runs_jobs and watcher.results:
        print("" if watcher.forecast else "Everything is up to date, so nothing was run.\n")
        if options.targets or options.until or options.omit_from:  # the report may be an old one
            print(f"The results are in {watcher.results.folder}")
        else:
            encoding = sys.stdout.encoding or "utf-8"  # a Windows pipe has no Greek letters
            print(endings.verdict(watcher.results).encode(encoding, "replace").decode(encoding))
    return 0 if succeeded else 1


def _is_no_display(option: str) -> bool:
    return any(option == n or (n[-1] == "_" and option.startswith(n)) for n in _NO_DISPLAY)


def _watch(
    parser: ArgumentParser, options: Namespace, watcher: Watcher, interruption: Interruption
) -> tuple[bool, list[Step]]:
    """Whether Snakemake succeeded, and the jobs that failed by themselves."""
    over, refused = threading.Event(), list[Step]()
    stops_at_failure = not (options.keep_going or options.retries)

    def tick() -> None:
        while not over.wait(_TICK):
            # Snakemake waits for the jobs under way. After bad data, their work is of no use.
            if stops_at_failure and watcher.data_were_refused and not refused:
                refused.extend(watcher.failures.values())
            if interruption.signal or refused:
                end_local_jobs()
                watcher.show("Stopping")
            elif stops_at_failure and watcher.failures:
                watcher.show("A step failed. Finishing those under way, to keep their work")
            else:
                watcher.show()

    results = logging.getLogger("statewise.results")
    results.setLevel(logging.INFO)
    results.propagate = False
    filters: list[tuple[logging.Logger, Any]] = [(results, watcher), (logger, watcher)]
    filters.append((logger, interruption.listen))
    for source, listener in filters:
        source.addFilter(listener)
    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        succeeded = bool(args_to_api(options, parser))
    except KeyboardInterrupt:
        succeeded = False
    except SystemExit as stop:  # how the workflow refuses a study
        if isinstance(stop.code, str):
            raise InputError(stop.code) from None
        succeeded = not stop.code
    except Exception as error:  # options that do not go together
        raise InputError(str(error)) from None
    finally:
        over.set()
        ticker.join()
        end_local_jobs()
        for source, listener in filters:
            source.removeFilter(listener)
    return succeeded, refused or list(watcher.failures.values())


@contextmanager
def _output_to(log: Path) -> Iterator[TextIO]:
    """Send all that this process and its jobs print to `log`, and yield the real standard error."""
    log.parent.mkdir(parents=True, exist_ok=True)
    sys.stdout.flush()
    saved = {number: os.dup(number) for number in (1, 2)}
    try:
        with (
            os.fdopen(saved[2], "w", errors="replace", closefd=False) as screen,
            log.open("a", buffering=1, encoding="utf-8", errors="replace") as file,
            redirect_stdout(file),
            redirect_stderr(file),
        ):
            for number in saved:
                os.dup2(file.fileno(), number)
            yield screen
    finally:
        for number, original in saved.items():
            os.dup2(original, number)
            os.close(original)
