"""Value learning: recovery of the rates, their intervals, real mice, and speed beside a peer."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml

import statewise as sw
from benchmarks.foragers import foragers, table_settings
from benchmarks.peers import python_of
from benchmarks.timing import DATA, ROOT, duration, fastest, one_core, print_table
from statewise.analyses.choice.rates.fixed_filters import Comparison
from statewise.choice.cohort.rates_with_states import RateProfile
from statewise.choice.covariates.rates import RatePosterior
from statewise.pipeline.study import Study
from statewise.plots.section import with_interval
from statewise.validation.findings import finding_named, findings_in
from statewise.validation.intervals import mean_interval

EXAMPLE = Study.parse(
    yaml.safe_load((ROOT / "config/examples/bandit.yaml").read_bytes()) | {"trials": "."}
).choice
DRAFTED = EXAMPLE.only_inputs(transitions=False)
PLAIN = {"covariates": {"value": {"q_learning": {}}}, "choice_inputs": ["value", "bias"]}
AGENTS, COHORTS = 100, 100


def _design(*rates, choices="LR", **options):
    table = foragers(*rates, choices=choices, **options)
    return sw.build_design(sw.read_trials(table, table_settings(choices)), DRAFTED)


def recovery():
    """Of agents that also differ in their inverse temperature and their habit."""
    rows = []
    for choices, sessions in (("LR", 1), ("LR", 5), ("LR", 20), ("abc", 5)):
        rng = np.random.default_rng(0)
        truth = rng.uniform([0.05, 0], [0.8, 0.8], (AGENTS, 2))
        gain, habit = rng.uniform([3, 0], [6, 1], (AGENTS, 2)).T
        design = _design(
            *truth.T, gain=gain, habit=habit, choices=choices, sessions=sessions, baited=True
        )
        fitted = sw.fit_rates(design)["subject_rates"].sel(subject=[*map(str, range(AGENTS))])
        value, low, high = fitted.values[..., :2]
        r = [np.corrcoef(own, true)[0, 1] for own, true in zip(value.T, truth.T, strict=True)]
        rows.append(
            {
                "Choices": len(choices),
                "Trials an agent": f"{400 * sessions:,}",
                "r, learning": f"{r[0]:.2f}",
                "r, forgetting": f"{r[1]:.2f}",
                "Intervals that hold the truth": f"{((low < truth) & (truth < high)).mean():.0%}",
            }
        )
    print_table(f"Recovery in {AGENTS} simulated agents, with the drafted model", rows)


def cohort_intervals():
    """Do cohorts of 8 agents that differ cover the rates of the population that they come from?"""

    def cohort(seed, n):
        rates = np.random.default_rng(seed).uniform([0.15, 0.05], [0.55, 0.45], (n, 2)).T
        return _design(*rates, habit=0.5, sessions=3, baited=True, seed=seed)

    truth, held = np.array([*cohort(COHORTS, 800).recipe.rates.values()])[:2], []
    for seed in range(COHORTS):
        posterior = RatePosterior(cohort(seed, 8))
        _, low, high = posterior.intervals(posterior.optimum().flat)[:, :2]
        held.append((low < truth) & (truth < high))
    shares = [f"{share:.0%}" for share in np.mean(held, axis=0)]
    row = dict(zip(("Learning", "Forgetting"), shares, strict=True))
    print_table(
        f"Of {COHORTS} cohorts of 8, the intervals that hold the rates of 800 agents", [row]
    )


def with_states(n_cohorts=20):
    """Cohorts of 8 with rates of 0.4 and 0.2, which use their values always or only at times."""
    rows, truth = [], np.array([0.4, 0.2])
    for switching in (0, 0.03):
        found = {K: [] for K in (1, 2, 3)}
        for seed in range(n_cohorts):
            rates = np.tile(truth, (8, 1)).T
            design = _design(*rates, gain=6, habit=0.5, switching=switching, baited=True, seed=seed)
            posterior = RatePosterior(design)
            found[1].append(posterior.intervals(posterior.optimum().flat))
            for K in (2, 3):
                model = sw.ChoiceGLMHMM(K, n_starts=1, seed=seed).fit_quietly(design)
                found[K].append(RateProfile(design, model).climb().intervals())
        for K, estimates in found.items():
            value, low, high = np.array(estimates)[..., :2].swapaxes(0, 1)
            held = (low < truth) & (truth < high)
            rows.append(
                {
                    "Chance of a switch": switching,
                    "Fitted states": K,
                    "Mean rates": ", ".join(f"{rate:.2f}" for rate in value.mean(axis=0)),
                    "Intervals that hold the truth": f"{held.mean():.0%}",
                }
            )
    print_table(f"Rates in {n_cohorts} cohorts, fitted with and without states", rows)


def _compared(design):
    return sw.compare_rates(design, sw.fit_pooled(sw.ChoiceGLMHMM(1), design, sw.Folds(design)))


def false_claims(n_cohorts=20):
    """Agents that only repeat themselves, with habits of different strengths."""
    claims = 0
    for seed in range(n_cohorts):
        habit = np.random.default_rng(seed).uniform(0, 2, 8)
        design = _design([0] * 8, [0] * 8, gain=0, habit=habit, sessions=3, seed=seed)
        claims += finding_named(_compared(design), "gain_over_no_values").low > 0
    print_table("Cohorts with no values", [{"Cohorts": n_cohorts, "Said to learn": claims}])


def _mice():
    return sw.read_trials(DATA / "data/bandit/mice.parquet", EXAMPLE.table)


def real_mice():
    trials = _mice()
    seconds, design = fastest(lambda: sw.build_design(trials, DRAFTED), clock=time.process_time)
    summary = _compared(design)
    rows = [
        {"Finding": name, "Value": f"{value:.4f}", "95% interval": f"{low:.4f} to {high:.4f}"}
        for name, _, value, low, high in findings_in(summary)
    ]
    title = f"The mice: {summary['bits']:.4f} bits a trial; design and rates in {duration(seconds)}"
    print_table(title, rows)
    model = sw.ChoiceGLMHMM(3, n_starts=1).fit_quietly(design)
    rates = zip(design.recipe.rates, RateProfile(design, model).climb().intervals().T, strict=True)
    print_table("Their rates with 3 states", [{name: with_interval(*one) for name, one in rates}])


def each_mouse():
    """The same comparison on the same folds, with each mouse's own rates, spans and weights."""
    design = sw.build_design(_mice(), DRAFTED)
    folds, gains = sw.Folds(design), []
    for name in design.subjects:
        sessions = design.sessions_of(name)
        if len(sessions) >= len(folds.labels) - 1:
            own = sw.Folds(mouse := design.subset(sessions))
            own.of_session = folds.of_session[sessions]
            comparison = Comparison(mouse, own)
            nats = comparison.fitted() - [comparison.best_filters(), comparison.filter_bank()]
            gains.append([*nats.sum(axis=1), mouse.data.responded.sum() * np.log(2)])
    nats, counts = np.hsplit(np.array(gains), [2])
    rows = [
        {"Over": rival, "Bits a trial": with_interval(*gain), "Mice": f"{n} of {len(nats)}"}
        for rival, gain, n in zip(
            ("Best fixed filters", "All spans"),
            mean_interval(nats, counts).T,
            (nats > 0).sum(axis=0),
            strict=True,
        )
    ]
    print_table("Each mouse on its own, of those with a session for each fold", rows)


def beside_aind():
    """The first session of the first mouse, with the same four parameters on both sides."""
    mice = _mice()
    trials = sw.read_trials(mice.table.head(mice.lengths[0]), EXAMPLE.table)
    python = python_of("aind", ["aind-dynamic-foraging-models[rl]==0.22.0"])
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "case.npz")
        np.savez(file, choice=trials.choice.astype(int), reward=1.0 * (trials.outcome > 0))
        command = [python, "-m", "benchmarks.aind_task", file]
        printed = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
    theirs = json.loads(printed.splitlines()[-1])

    def fit():
        design = sw.build_design(trials, PLAIN)
        return sw.ChoiceGLMHMM(1, prior_sd=10).fit(design)

    seconds, model = fastest(fit, clock=time.process_time)
    ours = {"seconds": seconds, "log_likelihood": model.log_likelihood_}
    ours["rates"] = list(model.recipe_.rates.values())
    rows = [
        {
            "Program": name,
            "CPU time": duration(one["seconds"]),
            "Log-likelihood": f"{one['log_likelihood']:.3f}",
            "Learning, forgetting": ", ".join(f"{rate:.3f}" for rate in one["rates"]),
        }
        for name, one in {"statewise": ours, "aind-dynamic-foraging-models": theirs}.items()
    ]
    lead = theirs["seconds"] / seconds
    print_table(f"One session of {len(trials.choice)} trials: a lead of {lead:,.0f} ×", rows)


def main():
    recovery()
    cohort_intervals()
    with_states()
    false_claims()
    if DATA:
        real_mice()
        each_mouse()
        with one_core():
            beside_aind()
