"""statewise beside dynamax, glmhmmt and nemos: the same data and start, on one core."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.cases import Case, all_cases, fit_from_start
from benchmarks.timing import ROOT, duration, fastest, one_core, print_table

# Each peer, and what it needs but does not ask for.
PEERS = {
    "dynamax": ["dynamax==1.0.3", "scipy"],
    "glmhmmt": ["glmhmmt==0.4.2", "numpy<2.4"],
    "nemos": ["nemos==0.2.9"],
}
# glmhmmt would take minutes for each of the other fits.
GLMHMMT_FITS = ("reference mouse", "3 sessions", "4 choices")


def _python_of(peer: str) -> Path:
    """Build the peer's environment, once."""
    folder, uv = ROOT / "benchmarks/.peers" / peer, [sys.executable, "-m", "uv", "-q"]
    python, ready = folder / "bin/python", folder / PEERS[peer][0]
    if not ready.exists():
        base = os.environ.get("PEER_PYTHON", "3.12")
        subprocess.run([*uv, "venv", "--clear", "--python", base, folder], check=True)
        subprocess.run([*uv, "pip", "install", "-p", python, *PEERS[peer]], check=True)
        ready.touch()
    return python


def _theirs(peer: str, case: Case, tasks: list[str]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "case.npz")
        start = {"weights": case.start.weights_, "baseline": case.start.baseline_}
        np.savez(file, X=case.X, y=case.y, U=case.U, lengths=case.lengths, **start)
        command = [_python_of(peer), "-m", "benchmarks.peer_tasks", peer, file, *tasks]
        printed = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
    return json.loads(printed.splitlines()[-1])


def _fit(case: Case, **settings: Any) -> float:
    return fit_from_start(case, **settings).log_likelihood_


def _cell(seconds: float, log_likelihood: Any) -> str:
    return duration(seconds) + (
        f" ({log_likelihood:,.1f})" if isinstance(log_likelihood, float) else ""
    )


def _compare(name: str, case: Case) -> Iterator[dict[str, str]]:
    tasks = {
        verb: partial(getattr(case.start, verb), case.X, case.y, lengths=case.lengths)
        for verb in ("posterior", "viterbi", "simulate")
    }
    tasks["fit"] = partial(_fit, case, driven=False)
    if name in GLMHMMT_FITS:
        tasks["pairwise fit"] = partial(_fit, case, pairwise=True)
    wanted = {peer: list(tasks) for peer in PEERS}
    if name not in GLMHMMT_FITS:
        wanted["glmhmmt"] = ["posterior"]
    theirs = {peer: _theirs(peer, case, wanted[peer]) for peer in PEERS}
    for task, action in tasks.items():
        rivals = {peer: results[task] for peer, results in theirs.items() if task in results}
        cells = {peer: _cell(*rivals[peer]) if peer in rivals else "" for peer in PEERS}
        ours = {"statewise": fastest(action)}
        if (
            "fit" in task
        ):  # the default prior costs training likelihood; the peers have next to none
            ours["with `prior_sd=100`"] = fastest(partial(action, prior_sd=100))
        best = min(seconds for seconds, _ in rivals.values())
        leads = ", ".join(f"{best / seconds:.1f} ×" for seconds, _ in ours.values())
        own = {"statewise": "", "with `prior_sd=100`": ""} | {k: _cell(*v) for k, v in ours.items()}
        yield {"Data": name, "Task": task} | own | cells | {"Lead": leads}


def main() -> None:
    rows = []
    with one_core():
        for name, case in all_cases().items():
            print(f"Beside the peers: {name}", file=sys.stderr)
            rows += _compare(name, case)
    print_table("Beside the peers (final log-likelihoods in brackets)", rows)
