"""`statewise apply`: a fitted model's states for new files, written beside the user's rows."""

import logging
import sys
from pathlib import Path
from typing import Any

import yaml

from statewise.choice.model import ChoiceGLMHMM
from statewise.errors import InputError
from statewise.io.apply import applied_tables, open_model
from statewise.io.files import stem_of
from statewise.io.trials.export import write_csv, write_parquet
from statewise.pipeline.results_folder import state_names_of
from statewise.pipeline.run_arguments import read_study
from statewise.pipeline.study import Study
from statewise.plots.settings import Looks
from statewise.spikes.model import SpikeGLMHMM

_WRITERS = {".csv": write_csv, ".parquet": write_parquet}
_OF_THE_COHORT = (
    "These come from the model of the whole cohort, which also suits new subjects. A study's\n"
    "trials.csv uses each subject's own fit, so the two can differ on the same trials."
)


def apply(
    model: Path,
    files: list[str],
    output: Path | None,
    force: bool,
    study: Path | None,
    changes: list[str],
    same_neurons: bool,
) -> None:
    """The arguments are the command's."""
    if model.is_dir() or model.suffix.lower() in (*_WRITERS, ".yaml", ".yml"):
        raise InputError(f"{model} is not a model. Name one first, such as results/NAME/model.nc.")
    for file in filter(None, (model, study)):
        if not file.is_file():
            raise InputError(f"There is no file {file}.")
    fitted, stored = open_model(model)
    is_spikes = isinstance(fitted, SpikeGLMHMM)
    names = state_names_of(model)
    if isinstance(fitted, ChoiceGLMHMM):
        Looks(state_names=names).check_states(fitted.state_names_)
    if study:
        stored = _blocks(study, is_spikes)
    settings = dict(map(_change, changes))
    if study and is_spikes:  # naming the study vouches for its tables of trials and events
        settings = {**stored["source"], **settings}

    outputs = {"trials": output or Path(f"{stem_of(files[0])}_states.csv")}
    if (write := _WRITERS.get(outputs["trials"].suffix.lower())) is None:
        raise InputError(f"--output must end in .csv or .parquet, and {output} does not.")
    if is_spikes:
        outputs["bins"] = outputs["trials"].with_stem(outputs["trials"].stem + "_bins")
    for path in filter(Path.exists, outputs.values()):
        if not _holds_states(path) or path.resolve() in {Path(f).resolve() for f in files}:
            raise InputError(f"{path} exists, and may be your data. Name a new file with --output.")
        if not force:
            raise InputError(
                f"{path} exists, and is left as it is. Name a new file with --output, or replace "
                "it with --force."
            )

    log, handler = logging.getLogger("statewise"), logging.StreamHandler(sys.stderr)
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        data = files[0] if len(files) == 1 else files
        tables = applied_tables(fitted, stored, data, settings, None, same_neurons, names)
    finally:
        log.removeHandler(handler)
    for name, path in outputs.items():
        write(tables[name], path)
        print(f"Wrote {path}: {len(tables[name]):,} rows, with their states.")
    if not is_spikes:
        print(_OF_THE_COHORT)


def _blocks(file: Path, is_spikes: bool) -> dict[str, Any]:
    study = Study.parse(read_study(file), str(file))
    if is_spikes and study.spikes:
        return {"source": study.spikes.source.plain(), "design": study.spikes.design.plain()}
    if not is_spikes and study.choice:
        return {"table": study.choice.table.plain()}
    raise InputError(f"{file} has no `{'spikes' if is_spikes else 'choice'}` block for this model.")


def _change(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    try:
        if equals:
            return key.strip(), yaml.safe_load(value)
    except yaml.YAMLError:
        pass
    raise InputError(f"--set takes KEY=VALUE, with the value as in a study file, not {text!r}.")


def _holds_states(path: Path) -> bool:
    """By the name of a column, which is at the start of a CSV file and the end of a Parquet one."""
    with path.open("rb") as file:
        if path.suffix.lower() == ".parquet":
            file.seek(max(path.stat().st_size - 2**20, 0))
        return b"most_likely_state" in file.read(2**20)
