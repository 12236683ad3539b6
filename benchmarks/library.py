"""Each thing that a user of the choice library does, on one core."""

import os
import platform
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.cases import all_cases, fit_from_start, reference_mouse
from benchmarks.mice import choice_settings
from benchmarks.timing import DATA, ROOT, duration, fastest, one_core, print_table
from statewise import ChoiceGLMHMM, build_design, cross_validate, load, read_trials
from statewise.choice.example_mice import simulate_cohort
from statewise.choice.example_settings import CohortSettings
from statewise.plots.choice import plot_weights


def yardstick() -> None:
    """Against a minimal vectorised kernel under SciPy's BFGS, which comes with the data."""
    if DATA is None or (case := reference_mouse()) is None:
        return
    sys.dont_write_bytecode = True
    sys.path.append(str(DATA / "yardstick"))
    from yardstick import fit

    start = case.start.weights_, case.start.baseline_, 0 * case.U[:4]
    theirs, (_, value, passes) = fastest(
        partial(fit, case.X, case.U, case.y, case.lengths, *start), 2
    )
    ours, model = fastest(partial(fit_from_start, case), 2)
    results = {"yardstick": (theirs, value, passes), "statewise": (ours, *model.best_[::4])}
    rows = [
        {"": name, "Time": duration(seconds), "Log-likelihood": f"{value:.2f}", "Passes": passes}
        for name, (seconds, value, passes) in results.items()
    ]
    print_table(
        f"One fit of the reference mouse: {theirs / ours:.1f} × the yardstick's speed", rows
    )


def arrays() -> None:
    rows = []
    for name, case in all_cases().items():
        model, rest = fit_from_start(case), {"U": case.U, "lengths": case.lengths}
        tasks = {
            "fit": partial(fit_from_start, case),
            "fit by EM": partial(fit_from_start, case, method="em"),
            "10 fresh starts": partial(ChoiceGLMHMM(model.n_states).fit, case.X, case.y, **rest),
        }
        for verb in ("standard_errors", "posterior", "viterbi", "predict_proba", "simulate"):
            tasks[verb] = partial(getattr(model, verb), case.X, case.y, **rest)
        times = {task: duration(fastest(action, 0.2)[0]) for task, action in tasks.items()}
        rows.append({"Data": name, "Trials": f"{len(case.y):,}"} | times)
    print_table("Arrays, with input-driven transitions", rows)


def tables(folder: Path, subjects: int, sessions: int) -> dict[str, str]:
    inputs = choice_settings("ibl")
    table = simulate_cohort(CohortSettings(subjects=subjects, sessions=sessions)).table
    table.to_csv(folder / "trials.csv", index=False)
    table.to_parquet(folder / "trials.parquet")
    settings = {"format": "ibl", "required_blocks": []}
    trials = read_trials(folder / "trials.parquet", settings)
    design = build_design(trials, inputs, tau=4)
    model = ChoiceGLMHMM(3, n_starts=2).fit(design)
    tasks = {
        "read CSV": partial(read_trials, folder / "trials.csv", settings),
        "read Parquet": partial(read_trials, folder / "trials.parquet", settings),
        "design": partial(build_design, trials, inputs, tau=4),
        "closed-loop simulation": partial(model.simulate, design),
        "cross-validate K = 1…3": partial(cross_validate, design, (1, 2, 3)),
        "save": partial(model.save, folder / "model.nc"),
        "load": partial(load, folder / "model.nc"),
        "a figure": lambda: plot_weights(model).figure.savefig(folder / "weights.png"),
    }
    times = {task: duration(fastest(action, 0.2)[0]) for task, action in tasks.items()}
    return {"Trials": f"{len(table):,}"} | times


def _in_new_process(code: str, **environment: str) -> list[float]:
    command, environment = [sys.executable, "-W", "ignore", "-c", code], os.environ | environment
    printed = subprocess.check_output(command, cwd=ROOT, env=environment)
    return [float(word) for word in printed.split()]


_FIRST_FIT = """
import time; began = time.perf_counter()
from statewise import ChoiceGLMHMM; imported = time.perf_counter()
import numpy as np
rng = np.random.default_rng(0); X, U = rng.normal(size=(2, 40_000, 4))
y = rng.logistic(X[:, 0] * (1 + np.arange(40_000) // 50 % 2 * 4)) > 0
ChoiceGLMHMM(2, n_starts=1).fit(X, y, U=U)
print(imported - began, time.perf_counter() - began)
"""

_SCALING = """
import time
from statewise.pipeline.job_log import peak_gigabytes
from benchmarks.cases import fit_from_start, simulated
fit_from_start(simulated(3, 500, 4, 4, 6, 2))
case = simulated({sessions}, 800, 4, 4, 6, 2); began = time.perf_counter()
passes = fit_from_start(case).best_.passes
print(time.perf_counter() - began, passes, peak_gigabytes())
"""


_KERNELS = """
from functools import partial
from benchmarks.cases import fit_from_start, reference_mouse, simulated
from benchmarks.timing import fastest
case = reference_mouse() or simulated(50, 800, 4, 4, 6, 2)
for driven in (False, True):
    seconds, model = fastest(partial(fit_from_start, case, driven=driven))
    print(seconds)
for verb in (model.posterior, model.viterbi, model.simulate):
    print(fastest(partial(verb, case.X, case.y, U=case.U, lengths=case.lengths))[0])
print(model.log_likelihood_)
"""


def instruction_sets() -> None:
    """Numba keeps the host's features unless they are named too."""
    targets = {"This processor": {}}
    if platform.machine() in ("x86_64", "AMD64"):
        for name, cpu in {"AVX2, no AVX-512": "haswell", "SSE2 only": "generic"}.items():
            targets[name] = {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": ""}
    rows, tasks = [], ("fixed fit", "fit", "posterior", "viterbi", "simulate")
    for name, environment in targets.items():
        *seconds, value = _in_new_process(_KERNELS, **environment)
        times = dict(zip(tasks, map(duration, seconds), strict=True))
        rows.append({"Compiled for": name} | times | {"Log-likelihood": f"{value:,.2f}"})
    print_table("Instruction sets, on the reference mouse", rows)


def start_up() -> None:
    with tempfile.TemporaryDirectory() as cache:
        runs = {k: _in_new_process(_FIRST_FIT, NUMBA_CACHE_DIR=cache) for k in ("cold", "warm")}
    rows = [
        {"Cache": k, "Import": duration(a), "With a first fit": duration(b)}
        for k, (a, b) in runs.items()
    ]
    print_table("A new process", rows)


def scaling() -> None:
    rows = []
    for trials in (10**5, 10**6, 10**7):
        seconds, passes, gigabytes = _in_new_process(_SCALING.format(sessions=trials // 800))
        row = {"Trials": f"{trials:,}", "Fit": duration(seconds), "Passes": f"{passes:.0f}"}
        each = {"ns a trial and pass": f"{seconds / passes / trials * 1e9:.0f}"}
        rows.append(row | each | {"Peak memory, with the data": f"{gigabytes:.2f} GB"})
    print_table("Scaling: 4 states, 4 covariates, 6 inputs", rows)


def main() -> None:
    with one_core(), tempfile.TemporaryDirectory() as folder:
        scaling()  # first, since a child's peak memory starts from this process's
        yardstick()
        arrays()
        print_table("Tables", [tables(Path(folder), *size) for size in ((1, 5), (20, 80))])
        start_up()
        instruction_sets()
