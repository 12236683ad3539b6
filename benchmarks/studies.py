"""Whole studies through Snakemake, each in an empty folder with a cold Numba cache."""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import nullcontext
from pathlib import Path

from benchmarks.timing import DATA, ROOT, duration, one_core, print_table

FOLDER = ROOT / "benchmarks/.studies"  # the runs stay there, with their logs and reports
SOURCES = {"ibl": f"trials={DATA}/data/ibl", "insula": f"recording={DATA}/data/insula/insula.mat"}


def _run(folder: Path, cores: int, arguments: list[str]) -> float:
    command = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", "-c", str(cores)]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    began = time.perf_counter()
    with (folder / "snakemake.log").open("a") as log:
        subprocess.run([*command, *arguments], cwd=folder, env=environment, stderr=log, check=True)
    return time.perf_counter() - began


def _arguments(name: str) -> list[str]:
    if name not in SOURCES:
        return []
    return ["--configfile", str(ROOT / f"config/{name}.yaml"), "--config", SOURCES[name]]


def time_study(name: str) -> dict[str, str]:
    folders, seconds = {cores: FOLDER / f"{name}-{cores}" for cores in (2, 1)}, {}
    for cores, folder in folders.items():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        with one_core() if cores == 1 else nullcontext():
            seconds[cores] = _run(folder, cores, _arguments(name))
        print(f"{name} on {cores}: {seconds[cores]:.0f} s", file=sys.stderr)
    two, one = (folder / "results" / name for folder in folders.values())
    logs = "".join(log.read_text() for log in two.glob("logs/*.log"))
    same = (two / "findings.csv").read_bytes() == (one / "findings.csv").read_bytes()
    return {
        "Study": name,
        "2 cores": "{} min {} s".format(*divmod(round(seconds[2]), 60)),
        "1 core": "{} min {} s".format(*divmod(round(seconds[1]), 60)),
        "Ratio": f"{seconds[1] / seconds[2]:.2f} ×",
        "Same findings": "yes" if same else "NO",
        "Again, with no change": duration(_run(folders[2], 2, _arguments(name))),
        "Largest job": f"{max(map(float, re.findall(r'([0-9.]+) GB', logs))):.2f} GB",
    }


def main() -> None:
    names = ("demo", *SOURCES) if DATA else ("demo",)
    print_table("Whole studies", [time_study(name) for name in names])
