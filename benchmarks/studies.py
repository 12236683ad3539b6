"""Whole studies through Snakemake, each in an empty folder with a cold Numba cache."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.timing import DATA, ROOT, duration, print_table


def _run(folder: Path, cores: int, arguments: list[str]) -> float:
    command = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", "-c", str(cores)]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    began = time.perf_counter()
    with (folder / "snakemake.log").open("a") as log:
        subprocess.run([*command, *arguments], cwd=folder, env=environment, stderr=log, check=True)
    return time.perf_counter() - began


def time_study(folder: Path, name: str, cores: int) -> dict[str, str]:
    sources = {
        "ibl": f"trials={DATA}/data/ibl",
        "insula": f"recording={DATA}/data/insula/insula.mat",
    }
    arguments = []
    if name in sources:
        arguments = ["--configfile", str(ROOT / f"config/{name}.yaml"), "--config", sources[name]]
    seconds, again = (_run(folder, cores, arguments) for _ in range(2))
    logs = "".join(log.read_text() for log in folder.glob(f"results/{name}/logs/*.log"))
    return {
        "Study": name,
        "Cores": str(cores),
        "Wall time": f"{seconds // 60:.0f} min {seconds % 60:.0f} s",
        "Again, with no change": duration(again),
        "Largest job": f"{max(map(float, re.findall(r'([0-9.]+) GB', logs))):.2f} GB",
    }


def main() -> None:
    rows = []
    for name in ("demo", "ibl", "insula") if DATA else ("demo",):
        for cores in (2, 1):
            with tempfile.TemporaryDirectory() as folder:
                rows.append(time_study(Path(folder), name, cores))
    print_table("Whole studies", rows)
