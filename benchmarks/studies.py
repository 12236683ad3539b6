"""Whole studies through `statewise run`, each in an empty folder with a cold Numba cache.

python -m benchmarks.studies [STUDY ...]
"""

import os
import re
import shutil
import subprocess
import sys
import time
from functools import cache, partial
from pathlib import Path

import yaml

from benchmarks import verdict_animals
from benchmarks.timing import DATA, ROOT, duration, print_table
from benchmarks.verdicts import PLAIN

FOLDER = ROOT / "benchmarks/.studies"  # the runs stay there, with their logs and reports
STATEWISE = Path(sys.executable).with_name("statewise")
DONE = re.compile(r"Done in ([\d.]+) s \(([\d.]+) s of CPU\), in ([\d.]+) GB")

# A study is a function that prepares its folder, and gives the words that follow `statewise run`.


def tutorial(folder):
    study = re.findall("```yaml(.*?)```", (ROOT / "docs/tutorial.md").read_text("utf-8"), re.S)[0]
    (folder / "study.yaml").write_text(study)
    return ["study.yaml", "--config", f"trials={DATA}/data/human/visual_motion_2afc_fd.csv"]


def clicks(folder):
    command = [STATEWISE, "init", DATA / "data/clicks", "--model", "spikes"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return ["study.yaml"]


def simulated(size, settings, folder):
    """A cohort with two states, of `size`: subjects, sessions and trials."""
    table = verdict_animals.cohort(verdict_animals.states_of_strategy, 0, *size)
    table.to_parquet(folder / "trials.parquet")
    study = {"name": "simulated", "trials": "trials.parquet", "choice": PLAIN | settings}
    study["description"] = "Simulated choices. No animal was recorded."
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    return ["study.yaml"]


USUAL = {
    "demo": lambda folder: ["demo"],
    "tutorial": tutorial,
    "ibl": lambda folder: ["ibl", "--config", f"trials={DATA}/data/ibl"],
    "insula": lambda folder: ["insula", "--config", f"recording={DATA}/data/insula/insula.mat"],
    "clicks": clicks,
}
FEW_FITS = {"state_counts": [1, 2], "taus": [8], "subject_starts": 5}
LARGE = {
    "200-subjects": partial(simulated, (200, 2, 100), FEW_FITS),
    "2000-subjects": partial(simulated, (2_000, 2, 100), FEW_FITS),
    "1M-trials": partial(simulated, (25, 50, 800), FEW_FITS),
    "10M-trials": partial(simulated, (250, 50, 800), FEW_FITS),
}


def _run(folder, words):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    command, began = [STATEWISE, "run", *words], time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return time.perf_counter() - began, done.stdout


def longest_chain(folder, plan):
    """In logged seconds: the jobs, from a dry run's `plan`, that must follow one another."""
    blocks = re.findall(r"^(?:local)?rule \w+:\n((?: +\w+: .*\n)+)", plan, re.M)
    jobs = [dict(re.findall(r"(\w+): (.*)", block)) for block in blocks]
    makers = {file: job for job in jobs if "log" in job for file in job["output"].split(", ")}

    @cache
    def ready(file):
        if (job := makers.get(file)) is None:
            return 0
        seconds = float(DONE.search((folder / job["log"]).read_text())[1])
        return seconds + max(map(ready, job.get("input", "").split(", ")))

    return max(map(ready, makers))


def time_study(name):
    shutil.rmtree(folder := FOLDER / name, ignore_errors=True)
    folder.mkdir(parents=True)
    words = (USUAL | LARGE)[name](folder)
    seconds, _ = _run(folder, words)
    logs = "".join(log.read_text() for log in folder.glob("results/*/logs/**/*.log"))
    _, cpu, memory = zip(*(map(float, job) for job in DONE.findall(logs)), strict=True)
    plan = _run(folder, [*words, "--dry-run", "--forceall"])[1]
    row = {
        "Study": name,
        "Time": "{} min {} s".format(*divmod(round(seconds), 60)),
        "Jobs": str(len(cpu)),
        "CPU time": f"{sum(cpu):,.0f} s",
        "Longest chain": f"{longest_chain(folder, plan):.0f} s",
        "Largest job": f"{max(memory):.2f} GB",
        "Again, with no change": duration(_run(folder, words)[0]),
    }
    print(row, file=sys.stderr)
    return row


def main(*names):
    names = names or (USUAL if DATA else ["demo"])
    print_table("Whole studies", [time_study(name) for name in names])


if __name__ == "__main__":
    main(*sys.argv[1:])
