# Each time Snakemake's scheduler wakes, it sets a timer to wake again. So every finished job leaves
# one more that never ends, and after 150 jobs they take a third of a core. One timer is enough.

import time

from snakemake.scheduling.job_scheduler import JobScheduler

set_timer = getattr(JobScheduler, "_schedule_reevalutation", None)


def set_one_timer(scheduler, delay):
    if time.monotonic() >= getattr(scheduler, "wakes_at", 0):
        scheduler.wakes_at = time.monotonic() + delay
        set_timer(scheduler, delay)


JobScheduler._schedule_reevalutation = set_one_timer
