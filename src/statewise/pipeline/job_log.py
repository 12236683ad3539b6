"""A job's log, and how it ends when it fails."""

import errno
import gc
import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from statewise.errors import FULL_DISK, InputError

log = logging.getLogger("statewise")
REFUSAL = "\nError: "  # what the message about bad input follows, in a job's log


def peak_gigabytes() -> float:
    if sys.platform == "win32":
        return float("nan")
    from resource import RUSAGE_SELF, getrusage

    return getrusage(RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


@contextmanager
def logged(log_file: str) -> Iterator[None]:
    """Log to the console and to `log_file`. Bad input ends with its message and no traceback."""
    handlers = logging.FileHandler(log_file, "w", encoding="utf-8"), logging.StreamHandler()
    handlers[1].setLevel(logging.INFO)
    log.handlers[:] = handlers
    log.setLevel(logging.DEBUG)
    logging.raiseExceptions = False  # on a full disk, the log's own failure would bury the advice
    gc.freeze()  # the imported libraries hold no garbage, and searching them slows a short job
    began = time.perf_counter()
    try:
        yield
    except InputError as error:
        log.error("%s%s\n", REFUSAL, error)
        sys.exit(1)
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            log.error("%s%s. %s\n", REFUSAL, error, FULL_DISK)
        else:
            log.exception("The job failed.")
        sys.exit(1)
    seconds = time.perf_counter() - began, time.process_time()
    log.debug("Done in %.1f s (%.1f s of CPU), in %.2f GB.", *seconds, peak_gigabytes())
    gc.freeze()
