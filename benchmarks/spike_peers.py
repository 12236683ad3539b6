"""Spike fits beside nemos and dynamax: the same Poisson model, data and start, on one core."""

import json
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.peers import PEERS, python_of
from benchmarks.spikes import simulated
from benchmarks.timing import ROOT, duration, fastest, one_core, print_table
from statewise import SpikeGLMHMM
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.fitted import PAPER_MODEL
from statewise.support.parallel import single_threaded_blas

PENALTY = 100.0
AS_GOOD = 1.0  # nats of the penalised log-likelihood, over all the neurons


def first_guess(design: SpikeDesign, n_states: int) -> SpikeGLMHMM:
    """Each neuron's mean rate, which noise makes differ between the states."""
    N, D = len(design.neurons), len(design.regressors)
    weights = np.zeros((N, n_states, D))
    weights[..., 0] = np.log(design.totals() / design.n_bins)[:, None]
    weights[..., 0] += (n_states > 1) * np.random.default_rng(0).normal(0, 0.25, (N, n_states))
    transitions = 0.8 * np.eye(n_states) + 0.2 / n_states
    return SpikeGLMHMM.from_parameters(design, weights=weights, transitions=transitions)


def theirs(peer: str, task: str, design: SpikeDesign, start: SpikeGLMHMM, target: float) -> dict:
    """The peer is given its design matrices, dense and standardised."""
    neurons = range(len(design.neurons) if design.history else 1)
    X = [((design.matrix(n) - start.mean_[n]) / start.sd_[n])[:, 1:].astype("f4") for n in neurons]
    given = {"X": X, "y": design.counts.toarray(), "lengths": design.lengths}
    given |= {"intercepts": start.weights_[..., 0], "transitions": start.transitions_}
    with tempfile.TemporaryDirectory() as folder:
        np.savez(file := Path(folder, "case.npz"), **given, penalty=PENALTY, target=target)
        command = [python_of(peer, PEERS[peer]), "-m", "benchmarks.spike_peer_tasks", task, file]
        printed = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
    return json.loads(printed.splitlines()[-1])


def compare(design: SpikeDesign, n_states: int, peer: str, task: str) -> dict[str, str]:
    start = first_guess(design, n_states)
    model = SpikeGLMHMM(n_states, penalty=PENALTY, min_rate=0, **PAPER_MODEL)
    fit = partial(model.fit, design, start=start if n_states > 1 else None)
    seconds, model = fastest(fit, 2, clock=time.process_time)
    best = theirs(peer, task, design, start, model.trace_[-1, 1] - AS_GOOD)
    return {
        "statewise": f"{duration(seconds)} ({model.log_likelihood_:,.1f})",
        "Peer": f"{peer}, {best['route']}",
        "Its time": f"{duration(best['seconds'])} ({best['log_likelihood']:,.1f})",
        "Lead": f"{best['seconds'] / seconds:.1f} ×" + ("" if best["reached"] else " or more"),
    }


def main() -> None:
    full = simulated(30, 25_000, 5)
    shared, bare = replace(full, history=False), full.without_regressors()
    cases = {
        "1 state, events and own history": (full, 1, "nemos", "glm"),
        "1 state, events": (shared, 1, "nemos", "glm"),
        "2 states, one neuron, events and own history": (
            simulated(1, 25_000, 50),
            2,
            "nemos",
            "glm_hmm",
        ),
        "4 states, no regressors": (bare, 4, "dynamax", "poisson_hmm"),
    }
    rows = []
    with one_core(), single_threaded_blas():
        for name, case in cases.items():
            print(f"Beside the peers: {name}", file=sys.stderr)
            rows.append({"Model": name} | compare(*case))
    print_table("Spike fits, beside the peers (final log-likelihoods in brackets)", rows)
