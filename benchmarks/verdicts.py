"""How often the verdict is right on simulated cohorts, and what it says of real ones.

    python -m benchmarks.verdicts RESULTS.jsonl [PART ...]

The parts are `truth`, `own`, `sizes`, `mixed` and `real`. The first and last need STATEWISE_DATA.
Each cohort's result is added to the file as it comes, and one that is there is not run again.
Processes can share a file, each with its own parts. The tables of all its results come last.
"""

import json
import re
import runpy
import sys
import time
from functools import partial
from pathlib import Path

import pandas as pd
import yaml

from benchmarks import verdict_animals
from benchmarks.animals import animal_design
from benchmarks.mice import choice_settings
from benchmarks.timing import DATA, ROOT
from statewise import build_design, read_trials, run_contest
from statewise.choice.cohort.scores import bits
from statewise.pipeline.choice_study import ChoiceStudy

PLAIN = {
    "table": {"choices": ["left", "right"], "answer": "side"},
    "covariates": {
        "stimulus": {"column": "stimulus", "scale": "sd"},
        "previous_choice": {"role": "choice", "lag": 1},
        "recent_reward": {"role": "outcome", "lag": 1, "filter": "tau"},
    },
    "choice_inputs": ["stimulus", "previous_choice", "bias"],
    "transition_inputs": ["recent_reward"],
}
SIZES = [(1, 5, 500), (1, 20, 500), (4, 5, 500), (8, 2, 250), (30, 1, 300)]


def as_a_study(source, block):
    """The design and the contest's arguments, as the workflow makes them from a `choice` block."""
    choice = ChoiceStudy.parse(block)
    design = build_design(read_trials(source, choice.table), choice, tau=choice.contest_tau)
    return design, choice.contest_options(seed=0)


def own_cohort(animal, seed, *size):
    table = verdict_animals.cohort(animal, seed, *size)
    inputs = [name for name in PLAIN["choice_inputs"] if name != "stimulus" or name in table]
    return as_a_study(table, PLAIN | {"choice_inputs": inputs})


# A part yields (kind, seed, the true number of states, a function that makes the study).


def truth():
    module = runpy.run_path(str(DATA / "truth/animals.py"))
    block = yaml.safe_load(module["STUDY"].format(name="truth"))["choice"]

    def study(kind, seed):
        return as_a_study(module["cohort"](kind, seed), block)

    for seed in range(10):
        for kind in module["NO_STATES"] + module["STATES"]:
            n_states = 1 if kind in module["NO_STATES"] else 2 if "two" in kind.__name__ else 3
            yield kind.__name__, seed, n_states, partial(study, kind, seed)


def own():
    for seed in range(2):
        for animal, n_states in verdict_animals.N_STATES.items():
            yield animal.__name__, seed, n_states, partial(own_cohort, animal, seed)


def sizes():
    for seed in range(8):
        for size in SIZES:
            for animal in (verdict_animals.plain_states, verdict_animals.strong_fast_drift):
                kind = f"{animal.__name__}, {' × '.join(map(str, size))}"
                n_states = verdict_animals.N_STATES[animal]
                yield kind, seed, n_states, partial(own_cohort, animal, seed, *size)


def mixed():
    for seed in range(8):
        yield "states_in_half", seed, 3, partial(own_cohort, verdict_animals.states_in_half, seed)


def real():
    data = DATA / "data"
    yield "IBL mice", 0, 0, partial(as_a_study, data / "ibl", choice_settings("ibl").plain())
    tutorial = re.findall("```yaml(.*?)```", (ROOT / "docs/tutorial.md").read_text("utf-8"), re.S)
    people = data / "human/visual_motion_2afc_fd.csv", yaml.safe_load(tutorial[0])["choice"]
    yield "The tutorial's people", 0, 0, partial(as_a_study, *people)
    for name in ("learning mouse", "learning rat"):
        yield name, 0, 0, lambda name=name: (animal_design(data, name), {})


def measure(design, options):
    start = time.process_time()
    contest = run_contest(design, **options)
    scores = contest[[name for name in contest if name.startswith("heldout_")]]
    return {
        "seconds": time.process_time() - start,
        "verdict": contest["verdict"].item(),
        "gain": contest["gain"].values.tolist(),
        "best": contest["best_n_states"].item(),
        "inputs": contest["transition_inputs_supported"].item(),
        "input_gain": contest["input_gain"].values.tolist(),
        "subjects": contest["subject_verdict"].to_series().to_dict(),
        "subject_gain": contest["subject_gain"].values.tolist(),
        "bits": {
            name: bits(score - contest["coin"], contest).values.tolist()
            for name, score in scores.items()
        },
    }


def read(file):
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


def run(part, file):
    for kind, seed, n_states, study in part():
        key = {"part": part.__name__, "kind": kind, "seed": seed}
        if not any(key.items() <= row.items() for row in read(file)):
            row = key | {"n_states": n_states} | measure(*study())
            with file.open("a") as results:
                results.write(json.dumps(row) + "\n")


def tally(rows):
    subjects = [verdict for one in rows["subjects"] for verdict in one.values()]
    return pd.Series(
        {
            "cohorts": len(rows),
            "supported": (rows["verdict"] == "supported").sum(),
            "rival wins": (rows["verdict"] == "rival wins").sum(),
            "right K": (rows["best"] == rows["n_states"]).sum(),
            "inputs": rows["inputs"].sum(),
            "median gain": f"{rows['gain'].str[0].median():+.4f}",
            "subjects supported": f"{subjects.count('supported')}/{len(subjects)}",
            "subjects' rival wins": subjects.count("rival wins"),
            "CPU s": f"{rows['seconds'].median():.1f}",
        }
    )


def main(file="verdicts.jsonl", *names):
    parts = {part.__name__: part for part in (truth, own, sizes, mixed, real)}
    for name in names:
        run(parts[name], Path(file))
    for name, rows in pd.DataFrame(read(Path(file))).groupby("part", sort=False):
        print(f"\n{name}\n{rows.groupby('kind', sort=False).apply(tally).to_string()}")
        if name == "mixed":
            print((pd.DataFrame(list(rows["subjects"])) == "supported").sum().to_dict())


if __name__ == "__main__":
    main(*sys.argv[1:])
