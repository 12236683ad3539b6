"""Jobs that start with their libraries already imported.

Importing takes longer than most jobs of a small study do. So a *starter* process imports what a
script imports, and then forks the job. It runs no job itself, so none can affect the next, and
the next finds most of its imports done. There is one starter for each job that runs at once.
"""

import ast
import atexit
import gc
import os
import runpy
import signal
import subprocess
import sys
import traceback
import warnings
from contextlib import suppress
from importlib import import_module
from pathlib import Path

AVAILABLE = sys.platform == "linux"  # Windows cannot fork, and macOS's system libraries forbid it
STARTER = "statewise.pipeline.warm_start"
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class _Starter:
    """Reads scripts' paths from its standard input, and answers each with the exit status."""

    def __init__(self) -> None:
        answers, its_end = os.pipe()
        command = [sys.executable, "-P", "-m", STARTER, str(its_end)]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, pass_fds=[its_end], env=os.environ | _ONE_THREAD
        )
        os.close(its_end)
        self._answers = os.fdopen(answers)

    def run(self, script: str) -> int | None:
        """None if the starter itself was killed."""
        assert self._process.stdin is not None
        with suppress(BrokenPipeError, ValueError):
            os.write(self._process.stdin.fileno(), os.fsencode(script).hex().encode() + b"\n")
            return int(self._answers.readline())
        return None

    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def close(self) -> None:
        self._process.communicate()
        self._answers.close()


_idle: list[_Starter] = []


def _free_starter() -> _Starter:
    with suppress(IndexError):
        while (starter := _idle.pop()).has_ended():  # as when the system was short of memory
            starter.close()
        return starter
    return _Starter()


def run_script(script: str) -> None:
    """Like `subprocess.run([sys.executable, script], check=True)`. Threads may call it at once."""
    starter = _free_starter()
    status = starter.run(script)
    if status is None:
        starter.close()
    else:
        _idle.append(starter)
    if status != 0:
        raise subprocess.CalledProcessError(status or -signal.SIGKILL, script)


@atexit.register
def _close_all() -> None:
    while _idle:
        _idle.pop().close()


def _import_for(script: str) -> None:
    """What the script imports, and what its libraries put off until their first use."""
    with suppress(Exception):  # the job meets the same error, and reports it
        for statement in ast.parse(Path(script).read_bytes()).body:
            if isinstance(statement, ast.ImportFrom) and statement.module:
                import_module(statement.module)
        import_module("netCDF4")
        if "numba" in sys.modules:
            import_module("numba.core.registry").cpu_target.target_context.refresh()
    gc.freeze()


def _run_job(script: str) -> int:
    try:
        runpy.run_path(script, run_name="__main__")
    except SystemExit as stop:
        return int(bool(stop.code))
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()
    return 0


def _serve(answers: int) -> None:
    gc.set_threshold(200_000)
    # Ctrl-C is for the job. Until there is one it ends this process, or the job would miss it.
    on_interrupt = signal.getsignal(signal.SIGINT)
    between_jobs = signal.SIG_IGN if on_interrupt is signal.SIG_IGN else signal.SIG_DFL
    signal.signal(signal.SIGINT, between_jobs)
    for line in sys.stdin:
        script = os.fsdecode(bytes.fromhex(line))
        _import_for(script)
        # Python warns of any thread. The only one is Arrow's allocator's, which expects forks.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            job = os.fork()
        if not job:
            try:
                os.close(answers)
                signal.signal(signal.SIGINT, on_interrupt)
                os._exit(_run_job(script))
            finally:
                os._exit(1)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        status = os.waitstatus_to_exitcode(os.waitpid(job, 0)[1])
        signal.signal(signal.SIGINT, between_jobs)
        with suppress(BrokenPipeError):  # the run was killed
            os.write(answers, b"%d\n" % status)


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
    os._exit(0)  # unloading the libraries would only delay the end of the run
