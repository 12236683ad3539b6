"""Each thing that a user of the spike library does, on one core."""

import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from scipy import sparse

from benchmarks.spikes_numpy import numpy_iteration
from benchmarks.timing import DATA, ROOT, duration, fastest, one_core, print_table
from statewise import SpikeGLMHMM, bin_recording, cross_validate, from_counts, load, read_recording
from statewise.pipeline.job_log import peak_gigabytes
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.example_recording import simulate_recording
from statewise.spikes.fitted import PAPER_MODEL
from statewise.spikes.fitting.em import Parameters, infer
from statewise.spikes.fitting.solver import TrustRegion
from statewise.support.parallel import single_threaded_blas


def simulated(n_neurons: int, n_bins: int, rate: float) -> SpikeDesign:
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


def reading(folder: Path) -> dict[str, SpikeDesign]:
    """Returns each file's design."""
    recording, _ = simulate_recording({"neurons": 100, "trials": 200})
    spikes = pd.DataFrame({"unit": recording.units, "time": recording.times})
    spikes.to_csv(folder / "spikes.csv", index=False)
    spikes.to_parquet(folder / "spikes.parquet")
    recording.trials.to_csv(folder / "trials.csv", index=False)
    tidy = {"trials": str(folder / "trials.csv")}, {"events": [{"name": "cue", "by": "side"}]}
    files = {
        "simulated, CSV": (folder / "spikes.csv", *tidy),
        "simulated, Parquet": (folder / "spikes.parquet", *tidy),
    }
    if DATA:
        settings = yaml.safe_load((ROOT / "config/insula.yaml").read_bytes())["spikes"]["design"]
        files["insula"] = DATA / "data/insula/insula.mat", None, settings
    rows, designs = [], {}
    for name, (path, source, settings) in files.items():
        read, recording = fastest(partial(read_recording, path, source))
        binned, designs[name] = fastest(partial(bin_recording, recording, settings))
        sizes = {"Spikes": f"{len(recording.times):,}", "Bins": f"{designs[name].n_bins:,}"}
        rows.append({"Data": name} | sizes | {"read": duration(read), "bin": duration(binned)})
    print_table("Reading and binning spikes", rows)
    return designs


def em_iteration(name: str, design: SpikeDesign) -> None:
    model = SpikeGLMHMM(4, n_starts=1, max_iterations=20, accelerate=False, **PAPER_MODEL).fit(
        design
    )
    population, start, penalty = model.population(design), model.parameters_, model.penalty_

    def objective(parameters: Parameters) -> float:
        ridge = population.ridge(penalty) * parameters.weights**2
        return infer(population, parameters).log_likelihood() - ridge.sum()

    def afresh(full_m_step: bool) -> Parameters:
        expected = infer(population, start).expectations()
        solver = TrustRegion(population, 4, penalty)
        solver.begin(expected.smoothed, start.weights, rough=not full_m_step)
        weights = solver.minimise(1e-6, one_step=not full_m_step)
        return Parameters.from_rows(weights, np.vstack([expected.moves, start.initial]))

    slow, new = numpy_iteration(population, start, penalty)
    seconds, fit = fastest(
        partial(SpikeGLMHMM(4, max_iterations=20, **PAPER_MODEL).fit, design, start=model)
    )
    n_iterations, first_gain = len(fit.trace_) - 1, fit.trace_[1, 1] - fit.trace_[0, 1]
    results = {
        "NumPy with SciPy's `trust-exact`": (slow, new),
        f"statewise's `fit`, the mean of {n_iterations} from there": (seconds / n_iterations, None),
        "statewise, with every Hessian computed anew": fastest(partial(afresh, False), 2),
        "statewise, `full_m_step: true`": fastest(partial(afresh, True), 2),
    }
    rows = [
        {"": how, "Time": duration(seconds), "Lead": f"{slow / seconds:.0f} ×"}
        | {"Gain in nats": f"{objective(new) - objective(start) if new else first_gain:.1f}"}
        for how, (seconds, new) in results.items()
    ]
    print_table(f"An EM iteration, and the gain of the first: {name}, 4 states", rows)


def verbs(name: str, design: SpikeDesign, folder: Path) -> dict[str, str]:
    two_cores, _ = fastest(partial(SpikeGLMHMM(4, n_starts=1, n_jobs=2, **PAPER_MODEL).fit, design))
    with one_core():
        seconds, model = fastest(partial(SpikeGLMHMM(4, n_starts=1, **PAPER_MODEL).fit, design))
        names = "log_likelihood", "posterior", "viterbi", "predict", "simulate"
        tasks = {verb: partial(getattr(model, verb), design) for verb in names} | {
            "cross-validate": partial(
                cross_validate, design.take(np.arange(10)), [1, 2], **PAPER_MODEL
            ),
            "save": partial(model.save, folder / "model.nc"),
            "load": partial(load, folder / "model.nc"),
        }
        times = {task: duration(fastest(action, 0.3)[0]) for task, action in tasks.items()}
    return {
        "Data": name,
        "Neurons × bins": f"{len(model.neurons_)} × {design.n_bins:,}",
        "fit": f"{duration(seconds)} ({len(model.trace_) - 1} iterations)",
        "fit on 2 cores": duration(two_cores),
    } | times


def _at_scale(n_neurons: int, n_bins: int) -> dict[str, str]:
    warnings.simplefilter("ignore")
    model = SpikeGLMHMM(4, n_starts=1, penalty=300.0, max_iterations=3, **PAPER_MODEL)
    model.fit(simulated(2, 2500, 5))  # loads the kernels; `fastest` would repeat a long fit
    design, began = simulated(n_neurons, n_bins, 1.5), time.perf_counter()
    model.fit(design)
    seconds = time.perf_counter() - began
    return {
        "Neurons × bins": f"{n_neurons:,} × {n_bins:,}",
        "Time": duration(seconds),
        "ns a neuron and bin": f"{1e9 * seconds / (n_neurons * n_bins):.0f}",
        "Peak memory, with the data": f"{peak_gigabytes():.2f} GB",
    }


def scaling(*sizes: tuple[int, int]) -> None:
    # Only a fork server's children begin without this process's peak memory.
    pool = ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1)
    with one_core(), pool:
        rows = [pool.submit(_at_scale, *size).result() for size in sizes]
    print_table("Scaling, simulated: the GLM at a fixed penalty, a start and 3 iterations", rows)


def main() -> None:
    with single_threaded_blas(), tempfile.TemporaryDirectory() as folder:
        with one_core():
            read = reading(Path(folder))
            designs = {"insula": read["insula"]} if DATA else {}
            designs |= {f"simulated, {hz} Hz": simulated(50, 50_000, hz) for hz in (0.5, 50)}
            em_iteration(*next(iter(designs.items())))
        print_table(
            "4 states: a fit has one start and the ridge search; cross-validation has 5 folds "
            "of the first 10 trials, and 1 or 2 states",
            [verbs(name, design, Path(folder)) for name, design in designs.items()],
        )
    scaling((100, 100_000), (400, 100_000), (100, 400_000))
