"""How often the spike verdict supports states, on simulated recordings with and without them.

    python -m benchmarks.spike_verdicts results.csv --seeds 0 10 [--kinds two_states ...]

Each recording is added to the CSV file as it ends, and a run skips those that are there. The
kinds are those of simulated_populations.py and, if it exists, $STATEWISE_DATA/truth/populations.py.
"""

import argparse
import os
import runpy
import tempfile
import time
from functools import partial
from pathlib import Path

import pandas as pd
import yaml

from benchmarks import simulated_populations as own
from statewise import bin_recording, read_recording
from statewise.pipeline.spike_study import SpikeStudy
from statewise.spikes.contest.decision import decide
from statewise.spikes.contest.scores import preferred_state_count, score_folds

COLUMNS = ["kind", "has_states", "seed", "verdict", "gain", "low", "high"]
COLUMNS += ["states", "rival", "auto", "unconverged", "cpu_seconds"]


def from_own(kind, seed):
    return own.recording(kind, seed), SpikeStudy(compare_states=[2, 4])


def from_files(write, kind, seed):
    """As the workflow reads the recording and the study that `write` saves."""
    with tempfile.TemporaryDirectory() as folder:
        write(kind, seed, folder)
        study = SpikeStudy.parse(yaml.safe_load(Path(folder, "study.yaml").read_text())["spikes"])
        return bin_recording(read_recording(Path(folder, "recording")), study.design), study


def simulators():
    """By name: whether the kind has states, and a function from a seed to a design and study."""
    sources = [(vars(own), from_own)]
    if (file := Path(os.environ.get("STATEWISE_DATA", ""), "truth/populations.py")).exists():
        module = runpy.run_path(str(file))
        sources.insert(0, (module, partial(from_files, module["write"])))
    return {
        kind.__name__: (kind in module["STATES"], partial(make, kind))
        for module, make in sources
        for kind in module["NO_STATES"] + module["STATES"]
    }


def contest(design, study):
    began = time.process_time()
    scores = score_folds(design, study.state_counts, study.fitting, study.folds)
    decision = decide(scores)
    lead, failed = decision.over_rival, int((~scores["contender_converged"]).sum())
    sides = (f"{side.kind} {side.size}" for side in (lead.best, lead.other))
    auto = preferred_state_count([scores])
    return decision.verdict, *lead.estimates, *sides, auto, failed, time.process_time() - began


def read(file):
    return pd.read_csv(file, names=COLUMNS)


def main():
    kinds = simulators()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--seeds", type=int, nargs=2, default=[0, 10], metavar=("FIRST", "STOP"))
    parser.add_argument("--kinds", nargs="+", choices=list(kinds), default=list(kinds))
    arguments = parser.parse_args()
    arguments.file.touch()
    for seed in range(*arguments.seeds):
        for name in arguments.kinds:
            if read(arguments.file).query("kind == @name and seed == @seed").empty:
                has_states, make = kinds[name]
                row = pd.DataFrame([[name, has_states, seed, *contest(*make(seed))]])
                row.to_csv(arguments.file, mode="a", header=False, index=False)
    by_kind = read(arguments.file).groupby(["has_states", "kind"], sort=False)
    table = by_kind["verdict"].value_counts().unstack(fill_value=0)
    print(table.join(by_kind[["gain", "cpu_seconds"]].median()).round(2).to_string())


if __name__ == "__main__":
    main()
