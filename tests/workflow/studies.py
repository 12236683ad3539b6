"""Tiny studies, each in a folder of its own, and run there as a user runs them."""

import copy
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
import yaml

from statewise.pipeline.run_arguments import snakemake_arguments

ROOT = Path(__file__).parents[2]

TINY = {
    "name": "tiny",
    "trials": "trials.csv",
    "choice": {
        "table": {
            "subject": "rat",
            "session": "day",
            "choice": "port",
            "choices": ["left", "right"],
            "answer": {"column": "tone", "positive": "right"},
        },
        "covariates": {
            "stimulus": {"column": "tone"},
            "recent_reward": {"role": "outcome", "lag": 1, "filter": "tau"},
        },
        "choice_inputs": ["stimulus", "bias"],
        "transition_inputs": ["recent_reward"],
        "state_counts": [2],
        "n_states": 2,
        "taus": [4],
        "tau": 4,
        "folds": 2,
        "pooled_starts": 4,
        "subject_starts": 2,
        "checks": False,
    },
}

SPIKES = {
    "source": {"simulate": {"neurons": 4, "trials": 6, "trial_duration": 10}},
    "design": {"events": [{"name": "cue"}]},
    "n_states": 2,
    "folds": 2,
    "jobs": 1,
    "ablations": ["random_start"],
    "ablation_iterations": 3,
}


def tiny(**choice):
    """The tiny study with other settings in its `choice` block. None removes one."""
    study = copy.deepcopy(TINY)
    merged = study["choice"] | choice
    return study | {"choice": {key: value for key, value in merged.items() if value is not None}}


FINISHED = tiny(pairwise=True)  # the study of the `finished` fixture


def with_every_stage(**choice):
    analyses = dict.fromkeys(
        ("recovery", "checks", "across_days", "pairwise", "response_time"), True
    )
    table = TINY["choice"]["table"] | {"group": "strain", "response_time": "rt"}
    analyses["covariate_sets"] = {"no stimulus": {"without": "stimulus"}}
    spikes = SPIKES | {"held_out": {"first": 3}}
    return tiny(table=table, prior_sds=[1, 4], **analyses, **choice) | {"spikes": spikes}


def simulated_table(ports=("left", "right")):
    """Four rats on two days, which follow the tone for 40 trials and then favour one port."""
    rng = np.random.default_rng(0)
    trial = np.arange(1280)
    tone = rng.choice([-1, -0.5, -0.25, 0.25, 0.5, 1], len(trial))
    drive = np.where(trial // 40 % 2, 2, 6 * tone)
    slopes = np.linspace(0, 1, len(ports))
    choice = np.argmax(np.outer(drive, slopes) + rng.gumbel(size=(len(trial), len(ports))), axis=1)
    columns = {"rat": trial // 320, "day": trial // 160 % 2, "tone": tone}
    columns |= {"port": np.take(ports, choice), "rt": rng.lognormal(trial // 40 % 2 - 1, 0.4)}
    return pd.DataFrame(columns | {"strain": np.where(trial < 640, "wild", "mutant")})


class Plan(dict):
    """Jobs' outputs, by the jobs' rule and wildcards, such as `fit_pooled 2 fixed`."""

    def writing(self, *places):
        """The jobs that write to these files or folders of the results."""
        return {job for job, files in self.items() if {Path(f).parts[2] for f in files} & {*places}}


@dataclass(frozen=True)
class Project:
    """A copy of the workflow, with a study and its table.

    It uses the installed library, and so its compiled kernels, until that is edited.
    """

    folder: Path

    @classmethod
    def create(cls, folder, study=TINY, table=None):
        folder.mkdir(exist_ok=True)
        for name in ("workflow", "config", "envs"):
            shutil.copytree(ROOT / name, folder / name)
        for name in ("Snakefile", "profiles"):
            shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
        (simulated_table() if table is None else table).to_csv(folder / "trials.csv", index=False)
        project = cls(folder)
        project.configure(study)
        return project

    @property
    def results(self):
        return self.folder / "results/tiny"

    def copy(self, folder):
        return Project(shutil.copytree(self.folder, folder, symlinks=True))

    def configure(self, study):
        (self.folder / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))

    def library(self):
        """The project's own copy of the library, which it uses from now on."""
        if not (self.folder / "src").exists():
            shutil.copytree(ROOT / "src", self.folder / "src")
        return self.folder / "src/statewise"

    def edit(self, *patterns, adding="EDITED = True"):
        for pattern in patterns:
            files = list(self.library().glob(pattern))
            assert files, pattern
            for file in files:
                file.write_text(f"{file.read_text('utf-8')}\n{adding}\n", "utf-8")

    def start(self, *options, **popen):
        command = [sys.executable, "-m", "snakemake", *options, "--configfile", "study.yaml"]
        environment = {k: v for k, v in os.environ.items() if k != "SNAKEMAKE_PROFILE"}
        return subprocess.Popen(command, cwd=self.folder, env=environment, text=True, **popen)

    def run(self, *options, succeeds=True):
        """What Snakemake printed."""
        process = self.start(*options, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        printed, _ = process.communicate()
        assert (process.returncode == 0) == succeeds, printed
        return printed

    def dry_run(self, *options):
        """Each planned job's rule, and the fields that Snakemake prints for it."""
        printed = self.run("--dry-run", *options)
        blocks = re.findall(r"^( *)(?:local)?rule (\w+):\n((?:\1 +\w+: .*\n)+)", printed, re.M)
        assert blocks or "Nothing to be done" in printed, printed
        return [
            (rule, dict(re.findall(r"(\w+): (.*)", fields)))
            for _, rule, fields in blocks
            if rule != "all"
        ]

    def plan(self, *options):
        jobs = Plan()
        for rule, fields in self.dry_run(*options):
            wildcards = re.findall(r"=([^,]+)", fields.get("wildcards", ""))
            jobs[" ".join([rule, *wildcards])] = fields["output"].split(", ")
        return jobs


def assert_same_numbers(one, other):
    """Every dataset and table of two projects' results is equal, to the last bit."""
    files, others = (
        {
            file.relative_to(results)
            for kind in ("nc", "csv")
            for file in results.rglob(f"[!.]*.{kind}")
        }
        for results in (one.results, other.results)
    )
    assert files == others
    assert {Path("model.nc"), Path("trials.csv")} < files
    for file in sorted(files):
        ours, theirs = one.results / file, other.results / file
        if file.suffix == ".nc":
            xr.testing.assert_equal(xr.load_dataset(ours), xr.load_dataset(theirs))
        else:
            assert ours.read_text() == theirs.read_text(), file


def snakemake_command(words):
    """Plain Snakemake, with the arguments that `statewise run WORDS...` gives it."""
    return [sys.executable, "-P", "-m", "snakemake", *snakemake_arguments(words)]
