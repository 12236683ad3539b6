"""Are a choice study's intervals, dwell times and verdicts on subjects right? Nothing is timed."""

from dataclasses import replace

import numpy as np

from benchmarks import simulated
from benchmarks.mice import COHORTS, ibl_design
from benchmarks.timing import DATA, print_table
from statewise import ChoiceGLMHMM, Folds, fit_pooled
from statewise.choice.cohort.own_states import judge_states
from statewise.choice.states.matching import match_by_choices
from statewise.validation.intervals import Samples, mean_interval

COHORT = 8  # subjects


def covers(estimates, truth):
    return (estimates[1] <= truth) & (truth <= estimates[2])


def refitted(reference, design):
    """The optimum nearest `reference`, with its states in the same order."""
    model = reference.unfitted_copy(n_starts=1).fit_quietly(design, around=reference.parameters_)
    return model.align(reference, design.data.X)


def score_coverage(label, n_draws=10_000):
    """Cohorts are drawn from the real mice, whose scores over all of them are the truth."""
    design = ibl_design("ibl", label)
    folds, plain = Folds(design), design.without_inputs()
    glm, fixed = (fit_pooled(ChoiceGLMHMM(K), plain, folds) for K in (1, 4))
    fits = fit_pooled(ChoiceGLMHMM(4), design, folds, fixed)
    mice = Samples.from_subjects(design.subject)
    counts = mice.sums(fits["n_responses"])
    drawn = np.random.default_rng(0).integers(mice.count, size=(COHORT, n_draws))
    rivals = {"heldout_bits": fits["coin"], "gain_over_glm": glm["heldout"]}
    for name, rival in (rivals | {"gain_over_fixed": fixed["heldout"]}).items():
        gains = mice.sums(fits["heldout"] - rival)
        estimates = mean_interval(gains[drawn], counts[drawn])
        yield name, covers(estimates, gains.sum() / counts.sum()).mean()


def summary_coverage(n_cohorts=50, n_sessions=8):
    """The same with every fit made again, on some sessions of each mouse."""
    mice, rng = ibl_design("ibl", "included"), np.random.default_rng(0)
    sessions = [np.sort(rng.choice(mice.sessions_of(s), n_sessions, False)) for s in mice.subjects]
    everyone = mice.subset(np.concatenate(sessions))
    reference = ChoiceGLMHMM(4).fit_quietly(everyone)

    def estimates(design):
        summary, found = simulated.described(design, refitted(reference, design))
        weights = ("weights", "transition_weights", "baseline")
        made = {name: summary[f"{name}_interval"].values for name in weights}
        made["occupancy"] = summary["occupancy"].values
        for kind in ("dwell_median", "run_median", "reward_weight_gap"):
            made[kind] = np.array([v for name, v in found.items() if name.startswith(kind)]).T
        return made

    truth, hits = estimates(everyone), []
    for _ in range(n_cohorts):
        drawn = mice.subset(np.concatenate(rng.choice(sessions, COHORT)))
        made = estimates(replace(drawn, subject=np.arange(COHORT).astype(str).repeat(n_sessions)))
        # A cohort whose states are all engaged has no reward gap.
        hits.append({n: covers(v, truth[n][0]).mean() for n, v in made.items() if v.size})
    return [(name, np.mean([one[name] for one in hits if name in one])) for name in truth]


def dwell_ratios(tracking, seed, n_subjects=COHORT):
    """(state,): the reported median dwell over that of the simulated states."""
    rng, centre = np.random.default_rng(seed), simulated.typical(tracking)
    design, states = simulated.cohort(simulated.varied(centre, n_subjects, rng), rng)
    pooled = ChoiceGLMHMM(3, n_starts=4).fit_quietly(
        design if tracking else design.without_inputs()
    )
    order = match_by_choices(pooled.parameters_.weights, centre.weights, design.data.X)
    summary, _ = simulated.described(design.as_made_by(pooled.recipe_), pooled)
    paths = states.reshape(n_subjects, -1, design.data.lengths[0])
    inside = paths[..., :-1, None] == np.arange(3)
    left = inside & (paths[..., 1:] != paths[..., :-1])[..., None]
    true = np.median(inside.sum(axis=(1, 2)) / left.sum(axis=(1, 2)), axis=0)
    return summary["dwell_median"].sel(estimate="value").values[order] / true


def one_animals_dwell_is_covered(n_sessions, seed):
    """(state,): with fixed transitions, whose dwell times are known exactly."""
    rng, animal = np.random.default_rng(seed), simulated.typical()
    design = simulated.cohort([animal], rng, n_sessions, 4000 // n_sessions)[0].without_inputs()
    start = ChoiceGLMHMM.from_parameters(weights=animal.weights, baseline=animal.baseline)
    summary, _ = simulated.described(design, refitted(start, design))
    return covers(summary["dwell_median"].values.T, 1 / np.array([0.04, 0.08, 0.08]))


def odd_animal(kind):
    animal = simulated.typical()
    if kind == "perseverating":
        animal.weights[:] = [0.3, 3, 0]
    elif kind == "rule-reversing":
        animal.weights[:, :, 0] *= -1
    return animal


def well_matched(kind, seed):
    """(subject,): the verdicts on seven ordinary subjects, and then on one of this kind."""
    rng = np.random.default_rng(seed)
    subjects = simulated.varied(simulated.typical(), COHORT - 1, rng)
    design, _ = simulated.cohort([*subjects, *simulated.varied(odd_animal(kind), 1, rng)], rng)
    _, own = simulated.subjects_fits(design, ChoiceGLMHMM(3, n_starts=4).fit_quietly(design), 10)
    return judge_states(own).all("state").values


def reward_gap_share(seed):
    """`share_subjects_reward_gap_positive`, where rewards move nobody's states."""
    rng = np.random.default_rng(seed)
    design, _ = simulated.cohort(simulated.varied(simulated.typical(), COHORT, rng), rng)
    _, found = simulated.described(design, ChoiceGLMHMM(3, n_starts=4).fit_quietly(design))
    return found["share_subjects_reward_gap_positive"][0]


def simulations(seeds=range(20)):
    rows = []
    for label, tracking in (("Fixed", 0), ("Inputs track the state", 2)):
        ratios = np.array([dwell_ratios(tracking, seed) for seed in seeds])
        rows.append(
            {
                "Transitions": label,
                "Mean, by state": ratios.mean(axis=0).round(2).tolist(),
                "Within 20%": f"{(abs(ratios - 1) < 0.2).sum()} of {ratios.size}",
            }
        )
    print_table("Reported dwell over the true one", rows)
    shares = {n: np.mean([one_animals_dwell_is_covered(n, s) for s in range(60)]) for n in (1, 8)}
    rows = [{"Sessions": n, "Covered": f"{share:.0%}"} for n, share in shares.items()]
    print_table("One animal's dwell times, from 4,000 trials", rows)
    rows = []
    for kind in ("ordinary", "perseverating", "rule-reversing"):
        verdicts = np.array([well_matched(kind, seed) for seed in seeds[:10]])
        rows.append(
            {
                "The eighth subject": kind,
                "It is called well matched": f"{verdicts[:, -1].sum()} of {len(verdicts)}",
                "The others are": f"{verdicts[:, :-1].sum()} of {verdicts[:, :-1].size}",
            }
        )
    print_table("Verdicts on subjects", rows)
    shares = np.array([reward_gap_share(seed) for seed in seeds])
    unanimous = f"{np.isin(shares, (0, 1)).sum()} of {len(shares)}"
    print_table("With no true reward gap", [{"Mean share": shares.mean(), "Unanimous": unanimous}])


def main():
    simulations()
    if DATA is not None:
        rows = [(f"{name}, {c} mice", share) for c in COHORTS for name, share in score_coverage(c)]
        rows += summary_coverage()
        table = [{"Estimate": name, "Covered": f"{share:.1%}"} for name, share in rows]
        print_table(f"95% intervals in cohorts of {COHORT} IBL mice", table)
