"""Time the spike model on one core.

    python benchmarks/spikes.py [--recording insula.mat] [--quick] [--only em fit density scaling]

Without a recording, the first two parts use a simulated one of the insula's size.
"""

import argparse
import resource
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import yaml
from scipy import sparse
from scipy.optimize import minimize

from statewise.errors import FitWarning
from statewise.io.recordings.read import read_recording
from statewise.parallel import single_threaded_blas
from statewise.spikes.binning import bin_recording, from_counts
from statewise.spikes.em import Parameters, infer
from statewise.spikes.model import SpikeGLMHMM
from statewise.spikes.solver import TrustRegion, ridge_terms

INSULA = Path(__file__).parents[1] / "config/insula.yaml"
warnings.simplefilter("ignore", FitWarning)  # several fits are cut short on purpose


def timed(function, repeats=1, clock=time.process_time):
    """The least time of so many calls, and the result."""
    times = []
    for _ in range(repeats):
        began = clock()
        result = function()
        times.append(clock() - began)
    return min(times), result


def simulated(n_neurons, n_bins, rate=5.0):
    """Four states that set the rates, in trials of 1,250 bins of 50 ms; 58 regressors."""
    rng, n_trials = np.random.default_rng(0), n_bins // 1250
    n_bins, columns = 1250 * n_trials, []
    states = np.repeat(rng.integers(0, 4, n_bins // 10), 10)
    for _ in range(n_neurons):
        means = 0.05 * rate * rng.lognormal(-0.5, 0.9) * rng.lognormal(-0.1, 0.45, 4)
        columns.append(sparse.csc_array(rng.poisson(means[states]).astype("f4")[:, None]))
    impulses = {f"event {i}": np.zeros(n_bins) for i in range(10)}
    for values in impulses.values():
        values[1250 * np.arange(n_trials) + rng.integers(100, 500, n_trials)] = 1
    scalars = {"trial": np.arange(n_trials), "latency": rng.random(n_trials)}
    counts, lengths = sparse.hstack(columns), np.full(n_trials, 1250)
    columns.clear()
    return from_counts(counts, impulses, lengths, bin_width=0.05, scalars=scalars)


def em_iteration(population, parameters, penalty, *, rough, one_step):
    expected = infer(population, parameters).expectations()
    solver = TrustRegion(population, 4, penalty)
    solver.begin(expected.smoothed, parameters.weights, rough=rough)
    weights = solver.minimise(1e-6, one_step=one_step)
    return Parameters.from_rows(weights, np.vstack([expected.moves, parameters.initial]))


def numpy_iteration(population, parameters, penalty):
    """Dense matrices, a scaled forward-backward loop, and SciPy's trust-exact.

    Building each neuron's matrix is not timed. Returns the time and the new parameters.
    """
    design, (weights, A, initial) = population.design, parameters
    counts, elapsed, (mean, _), scale = (
        design.counts,
        0.0,
        population.scaling,
        population.scaling.scale,
    )

    def each_neuron():
        nonlocal elapsed
        for n, neuron in enumerate(population.neurons):
            X, y = (design.matrix(neuron) - mean[n]) * scale[n], counts[:, [neuron]].toarray()[:, 0]
            began = time.process_time()
            yield n, X, y
            elapsed += time.process_time() - began

    logs = 0
    for n, X, y in each_neuron():
        eta = X @ weights[n].T
        logs = logs + y[:, None] * eta - np.exp(eta)

    began, moves, posterior = time.process_time(), 0, []
    for p in np.split(
        np.exp(logs - logs.max(axis=1, keepdims=True)), np.cumsum(design.lengths)[:-1]
    ):
        alpha, beta, evidence = np.empty_like(p), np.ones_like(p), np.empty(len(p))
        for t in range(len(p)):
            joint = (alpha[t - 1] @ A if t else initial) * p[t]
            evidence[t] = joint.sum()
            alpha[t] = joint / evidence[t]
        for t in range(len(p) - 1, 0, -1):
            beta[t - 1] = A @ (p[t] * beta[t]) / evidence[t]
        moves = moves + A * (alpha[:-1].T @ (p * beta / evidence[:, None])[1:])
        posterior.append(alpha * beta)
    posterior, new = np.ascontiguousarray(np.vstack(posterior).T), np.empty_like(weights)
    elapsed += time.process_time() - began

    def loss(w, X, y, share, ridge):
        eta = X @ w
        rate = np.exp(eta)
        return share @ (rate - y * eta) + ridge @ w**2, X.T @ (share * (rate - y)) + 2 * ridge * w

    def hessian(w, X, y, share, ridge):
        return X.T @ (X * (share * np.exp(X @ w))[:, None]) + 2 * np.diag(ridge)

    for n, X, y in each_neuron():
        for k, share in enumerate(posterior):
            data = X, y, share, ridge_terms(penalty, X.shape[1])[n, 0]
            new[n, k] = minimize(loss, weights[n, k], data, "trust-exact", jac=True, hess=hessian).x
    return elapsed, Parameters.from_rows(new, np.vstack([moves, initial]))


def compare_iterations(design):
    model = SpikeGLMHMM(4, n_starts=1, max_iterations=20, accelerate=False).fit(design)
    population, start, penalty = model.population(design), model.parameters, model.penalty_

    def objective(parameters):
        ridge = ridge_terms(penalty, population.n_regressors) * parameters.weights**2
        return infer(population, parameters).log_likelihood() - ridge.sum()

    def ours(**options):
        return timed(lambda: em_iteration(population, start, penalty, **options), 3)

    slow, new = numpy_iteration(population, start, penalty)
    rows = {
        "NumPy with trust-exact": (slow, new),
        "statewise, one step, all Hessians new": ours(rough=True, one_step=True),
        "statewise, full M-step in float64": ours(rough=False, one_step=False),
    }
    print("\nOne EM iteration, the 21st of a 4-state fit:")
    for name, (seconds, new) in rows.items():
        gain = objective(new) - objective(start)
        print(f"  {name:<42}{seconds:8.3f} s{slow / seconds:7.0f} x   gains {gain:.2f} nats")
    seconds, fit = timed(lambda: SpikeGLMHMM(4, max_iterations=20).fit(design, start=model))
    each, name = seconds / (len(fit.trace_) - 1), "statewise, mean of the next 20 in `fit`"
    print(f"  {name:<42}{each:8.3f} s{slow / each:7.0f} x")


def whole_fit(name, design, n_jobs=1):
    clock = time.process_time if n_jobs == 1 else time.perf_counter
    seconds, model = timed(lambda: SpikeGLMHMM(4, n_starts=1, n_jobs=n_jobs).fit(design), 1, clock)
    verbs = ("log_likelihood", "posterior", "viterbi", "predict", "simulate")
    others = (f"{v} {timed(lambda v=v: getattr(model, v)(design), 2)[0]:.2f} s" for v in verbs)
    print(
        f"  {name}: {seconds:.1f} s, {len(model.trace_) - 1} iterations, "
        f"log-likelihood {model.trace_[-1, 0]:,.0f}"
    )
    if n_jobs == 1:
        print("    " + ", ".join(others))


def at_scale(n_neurons, n_bins):
    """In a process of its own, so that the peak memory is this size's."""
    SpikeGLMHMM(2, penalty=1.0, max_iterations=1).fit(simulated(2, 2500))
    design = simulated(n_neurons, n_bins, rate=1.5)
    model = SpikeGLMHMM(4, n_starts=1, penalty=300.0, max_iterations=3)
    seconds, _ = timed(lambda: model.fit(design))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20  # Linux counts in KiB
    each = 1e9 * seconds / (n_neurons * n_bins)
    return f"  {n_neurons:>5,} x {n_bins:>9,}: {seconds:6.1f} s, {each:.0f} ns each, {peak:.2f} GiB"


def main():
    parts = ["em", "fit", "density", "scaling"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--recording", help="the authors' insula.mat")
    parser.add_argument("--quick", action="store_true", help="small inputs, in under a minute")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    SpikeGLMHMM(2, penalty=1.0, max_iterations=1).fit(simulated(2, 2500))  # compile

    if options.recording:
        settings = yaml.safe_load(INSULA.read_text())["spikes"]["design"]
        reading, recording = timed(lambda: read_recording(options.recording))
        binning, design = timed(lambda: bin_recording(recording, settings))
        print(f"Reading {reading:.2f} s, binning {binning:.2f} s")
        design = design.take(np.arange(6)) if options.quick else design
    else:
        design = simulated(*((20, 10_000) if options.quick else (74, 90_000)), rate=1.5)
    print(design if options.recording else f"Simulated: {design}")
    if "em" in options.only:
        compare_iterations(design)
    if "fit" in options.only:
        print("\nA one-start 4-state fit, ridge search included:")
        whole_fit("1 core", design)
        whole_fit("2 cores, wall time", design, n_jobs=2)
    if "density" in options.only:
        size = (20, 10_000) if options.quick else (50, 50_000)
        print(f"\nThe same for {size[0]} simulated neurons x {size[1]:,} bins:")
        for rate in (0.5, 5, 50):
            whole_fit(f"{rate} Hz", simulated(*size, rate))
    if "scaling" in options.only:
        print(
            "\nSimulated neurons x bins: the GLM at a fixed penalty, a start and 3 EM iterations:"
        )
        N, T = (100, 50_000) if options.quick else (1000, 1_000_000)
        for size in ((N // 10, T // 10), (N, T // 10), (N // 10, T), (N, T)):
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                print(pool.submit(at_scale, *size).result(), flush=True)


if __name__ == "__main__":
    with single_threaded_blas():
        main()
