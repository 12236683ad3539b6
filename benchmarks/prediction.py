"""What partial pooling and the extended covariates gain on the IBL's mice. Nothing is timed."""

import numpy as np

from benchmarks.mice import COHORTS, ibl_design
from benchmarks.timing import DATA, print_table
from statewise import ChoiceGLMHMM, cross_validate, fit_subjects
from statewise.choice.cohort.scores import bits_interval


def _pooling_gains(mice, chosen):
    """Bits a trial over the pooled fit on the other sessions."""
    train, pooled = mice.subset(chosen), ChoiceGLMHMM(4, n_starts=20)
    pooled.fit(train)
    tests = {s: mice.subset(np.setdiff1d(mice.sessions_of(s), chosen)) for s in mice.subjects}
    n_bits = np.log(2) * sum(test.data.responded.sum() for test in tests.values())
    for partial_pooling in (False, True):
        own = fit_subjects(pooled, train, partial_pooling=partial_pooling, n_starts=5)
        yield (
            sum(own[s].log_likelihood(t) - pooled.log_likelihood(t) for s, t in tests.items())
            / n_bits
        )


def pooling():
    mice, rows = ibl_design("ibl", "included"), []
    sessions = [mice.sessions_of(subject) for subject in mice.subjects]
    for label, size, draws in (
        ("3", lambda s: 3, 5),
        ("four fifths", lambda s: len(s) * 4 // 5, 1),
    ):
        results = []
        for rng in map(np.random.default_rng, range(draws)):
            chosen = np.concatenate([rng.choice(s, size(s), replace=False) for s in sessions])
            results.append(list(_pooling_gains(mice, np.sort(chosen))))
        unpooled, partial = np.transpose(results)
        rows.append(
            {
                "Training sessions a mouse": label,
                "Unpooled": f"{unpooled.mean():+.4f}",
                "Partially pooled": f"{partial.mean():+.4f}",
            }
        )
    print_table("Held-out bits a trial over the pooled model", rows)


def extended():
    rows = []
    for label in COHORTS:
        designs = [ibl_design(study, label) for study in ("ibl", "ibl-extended")]
        paper, better = (cross_validate(d, [4], n_starts=20).squeeze("n_states") for d in designs)
        gain = bits_interval(better["heldout"] - paper["heldout"], paper)
        rows.append(
            {
                "Mice": f"{len(designs[0].subjects)} {label}",
                "The paper's model": f"{paper['bits'].item():.4f}",
                "Extended": f"{better['bits'].item():.4f}",
                "Gain": "{:.4f} ({:.4f} to {:.4f})".format(*gain.values),
            }
        )
    print_table("Held-out bits a trial, pooled, 4 states", rows)


def main():
    if DATA is not None:
        pooling()
        extended()
