# On one machine, jobs are forked from a process that has imported their libraries already.

from snakemake.script import PythonScript

from statewise.pipeline import warm_start

start_cold = PythonScript.execute_script


def start_warm(script, fname, edit=False):
    """A job with software of its own, or one that Snakemake measures, needs its own Python."""
    if script.conda_env or script.container_img or script.env_modules or script.bench_record:
        start_cold(script, fname, edit)
    else:
        warm_start.run_script(fname)


if warm_start.AVAILABLE and workflow.is_main_process:
    PythonScript.execute_script = start_warm
