"""statewise beside dynamax, glmhmmt and nemos: the same data and start, on one core."""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.cases import Case, all_cases, fit_from_start
from benchmarks.timing import ROOT, duration, fastest, one_core, print_table

Row = dict[str, str]

# Each peer, and what it needs but does not ask for.
PEERS = {
    "dynamax": ["dynamax==1.0.3", "scipy"],
    "glmhmmt": ["glmhmmt==0.4.2", "numpy<2.4"],
    "nemos": ["nemos==0.2.9"],
}
# glmhmmt would take minutes for each of the other fits.
GLMHMMT_FITS = ("reference mouse", "3 sessions", "4 choices")
AS_GOOD = 0.1  # nats: a peer's fit that comes this close to ours has matched it


def python_of(peer: str, packages: list[str]) -> Path:
    """Build the peer's environment, once."""
    folder, uv = ROOT / "benchmarks/.peers" / peer, [sys.executable, "-m", "uv", "-q"]
    python, ready = folder / "bin/python", folder / packages[0]
    if not ready.exists():
        base = os.environ.get("PEER_PYTHON", "3.12")
        subprocess.run([*uv, "venv", "--clear", "--python", base, folder], check=True)
        subprocess.run([*uv, "pip", "install", "-p", python, *packages], check=True)
        ready.touch()
    return python


def _theirs(peer: str, case: Case, tasks: dict[str, float | None]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "case.npz")
        start = {"weights": case.start.weights_, "baseline": case.start.baseline_}
        np.savez(file, X=case.X, y=case.y, U=case.U, lengths=case.lengths, **start)
        command = [
            python_of(peer, PEERS[peer]),
            "-m",
            "benchmarks.peer_tasks",
            peer,
            file,
            json.dumps(tasks),
        ]
        printed = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
    return json.loads(printed.splitlines()[-1])


def _cell(seconds: float, value: float | None = None, **_: float) -> str:
    return duration(seconds) + ("" if value is None else f" ({value:,.1f})")


def _compare(name: str, case: Case, applying: list[Row], fitting: list[Row]) -> None:
    ours, targets = {}, {}
    for verb in ("posterior", "viterbi", "simulate"):
        action = partial(getattr(case.start, verb), case.X, case.y, lengths=case.lengths)
        ours[verb], targets[verb] = {"statewise": (fastest(action)[0],)}, None
    fits = {"fit": {"driven": False}, "pairwise fit": {"pairwise": True}}
    for task, kind in fits.items() if name in GLMHMMT_FITS else [("fit", fits["fit"])]:
        ours[task] = {}
        # The default prior costs some training likelihood, and the peers have next to none.
        for label, sd in {"statewise": 4, "with `prior_sd=100`": 100}.items():
            seconds, model = fastest(partial(fit_from_start, case, prior_sd=sd, **kind))
            ours[task][label] = seconds, model.log_likelihood_
        targets[task] = ours[task]["statewise"][1] - AS_GOOD
    wanted = dict.fromkeys(PEERS, targets)
    if name not in GLMHMMT_FITS:
        wanted["glmhmmt"] = {"posterior": None}
    theirs = {peer: _theirs(peer, case, wanted[peer]) for peer in PEERS}

    for task, own in ours.items():
        rivals = {peer: results[task] for peer, results in theirs.items() if task in results}
        row = {"Data": name, "Task": task} | {label: _cell(*one) for label, one in own.items()}
        row |= {peer: _cell(**rivals[peer]) if peer in rivals else "" for peer in PEERS}
        row["Lead"] = (
            f"{min(one['seconds'] for one in rivals.values()) / own['statewise'][0]:.1f} ×"
        )
        if task in fits:
            stopped = min(one["stopped"] for one in rivals.values())
            row["With hindsight"] = f"{duration(stopped)}, {stopped / own['statewise'][0]:.0f} ×"
        (fitting if task in fits else applying).append(row)


def main() -> None:
    applying, fitting = [], []
    with one_core():
        for name, case in all_cases().items():
            print(f"Beside the peers: {name}", file=sys.stderr)
            _compare(name, case, applying, fitting)
    print_table("Applying a model, beside the peers", applying)
    print_table("Fitting, beside the peers (final log-likelihoods in brackets)", fitting)
