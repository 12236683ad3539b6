"""The `statewise` command: draft a study file, and run the workflow on one."""

import argparse
import hashlib
import os
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from statewise.errors import InputError
from statewise.io.encoding import as_utf8
from statewise.io.files import search_tables
from statewise.io.undecided import DECIDE, refuse_undecided, undecided
from statewise.version import __version__

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow inside the package; a checkout has it at its root.
WORKFLOW = _PACKAGE / "_workflow" if (_PACKAGE / "_workflow").is_dir() else _PACKAGE.parents[1]
_YAML = (".yaml", ".yml")
_OWN_CORES = ("--cores", "-c", "--jobs", "-j", "--executor", "-e", "--profile")


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        if words[:1] == ["run"] and words[1:] not in (["-h"], ["--help"]):
            command = snakemake_command(words[1:])
            sys.stdout.flush()
            os.execv(command[0], command)  # so that Ctrl-C and kill reach Snakemake itself
        options = _parser().parse_args(words)
        init(
            options.tables, Path(options.output), options.model, options.sheet, options.no_stimulus
        )
    except (InputError, OSError) as error:
        print(f"statewise: {error}", file=sys.stderr)
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("statewise", description="Find hidden states with GLM-HMMs.")
    parser.add_argument("--version", action="version", version=f"statewise {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    draft = commands.add_parser("init", help="draft a study file from your own data")
    draft.add_argument("tables", nargs="+", metavar="TABLE", help="files, folders or globs")
    draft.add_argument("-o", "--output", default="study.yaml", help="default: %(default)s")
    draft.add_argument(
        "--sheet",
        action="append",
        help="an Excel sheet or NWB interval table that holds trials; may be repeated",
    )
    draft.add_argument(
        "--model", choices=["choice", "spikes"], help="default: spikes, if the data have any"
    )
    draft.add_argument(
        "--no-stimulus", action="store_true", help="the task has none, as in a bandit or foraging"
    )
    run = commands.add_parser(
        "run",
        help="run a study, or the simulated demo",
        usage="statewise run [STUDY] [Snakemake's options]",
        epilog="Any other option goes to Snakemake: --dry-run, --cores 4 (default: all), "
        "--profile slurm, --config seed=1. Results go to results/<name>/ in this folder.",
    )
    run.add_argument(
        "study",
        nargs="?",
        metavar="STUDY",
        help=f"a study file, or one of: {', '.join(_packaged_studies())} (default: demo)",
    )
    return parser


def init(
    tables: list[str],
    output: Path,
    model: str | None,
    sheet: list[str] | None,
    no_stimulus: bool = False,
) -> None:
    """Write a draft study to `output`, and print what it assumes and what it leaves open."""
    from statewise.io.recordings.draft import draft_spike_study, is_recording
    from statewise.io.recordings.draft_many import draft_many, has_many, trial_tables
    from statewise.io.trials.draft.study import draft_choice_study

    if output.exists():
        raise InputError(f"{output} exists, and is left as it is. Name a new file with --output.")
    may_be_spikes = model == "spikes" or (model is None and sheet is None)
    if may_be_spikes and has_many(tables):
        text, assumptions = draft_many(tables)
    elif may_be_spikes and (is_recording(paths := _expanded(tables)) or model):
        text, assumptions = draft_spike_study(paths)
    else:
        sources = [source for table in tables for source in trial_tables(table)]
        text, assumptions = draft_choice_study(sources, sheet or [], no_stimulus=no_stimulus)
    stem = Path(re.sub(r"[^/]*[*?\[].*", "", tables[0])).absolute().stem  # a glob's is its folder's
    name = re.sub(r"\W+", "_", stem).strip("_")[:60] or "study"
    heading = "# Drafted by `statewise init`. Paths start from the folder where you run it.\n"
    text = heading + yaml.safe_dump({"name": name}, allow_unicode=True) + text
    with output.open("x", encoding="utf-8") as file:
        file.write(text)
    open_keys = list(undecided(yaml.safe_load(text)))
    lines = [f"Wrote {output}. It assumes:", *(f"  - {line}" for line in assumptions)]
    if open_keys:
        lines += [f"Open it and replace {DECIDE} at:", *(f"  - {key}" for key in open_keys)]
    print("\n".join([*lines, f"Then: statewise run {shlex.quote(str(output))}"]))


def _expanded(tables: list[str]) -> list[Path]:
    paths = [Path(table).expanduser() for table in tables]
    return [file for p in paths for file in ([p] if p.exists() else search_tables(p).files)]


def snakemake_command(words: Sequence[str]) -> list[str]:
    """The command that `statewise run WORDS...` stands for."""
    study, options = _split_study(list(words))
    command = [sys.executable, "-P", "-m", "snakemake"]  # -P: the user's own scripts shadow nothing
    if study is not None:
        if any(option.startswith("--configfile") for option in options):
            raise InputError("Give a study file or --configfile, not both.")
        refuse_undecided(_read_study(study), str(study))
        command += ["--configfile", _in_utf8(study.absolute())]
    elif Path("study.yaml").exists() and not any(o.startswith("--configfile") for o in options):
        print("No study was named, so this is the demo. For yours: statewise run study.yaml")
    if not os.getenv("SNAKEMAKE_PROFILE") and not any(o.startswith(_OWN_CORES) for o in options):
        command += ["--cores", "all"]
    profiles = WORKFLOW / "workflow/profiles"
    command += ["--workflow-profile", str(profiles / "default")]
    command += ["--snakefile", str(WORKFLOW / "Snakefile")]
    for option in options:
        joined = re.match("--(profile|configfiles?)=", option)
        command += option.split("=", 1) if joined else [option]
        latest_option = next(word for word in reversed(command) if word.startswith("-"))
        if latest_option.startswith("--configfile") and Path(command[-1]).is_file():
            command[-1] = _in_utf8(Path(command[-1]))
        if command[-2:] == ["--profile", "slurm"] and not Path("slurm").is_dir():
            command[-1] = str(profiles / "slurm")
    return command


def _in_utf8(study: Path) -> str:
    """Snakemake reads only UTF-8, so any other file is copied to where its jobs can see it."""
    saved = study.read_bytes()
    text = as_utf8(saved)
    if text == saved:
        return str(study)
    copy = Path(".snakemake/studies", hashlib.sha256(text).hexdigest()[:16], study.name).absolute()
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_bytes(text)
    return str(copy)


def _packaged_studies() -> dict[str, Path]:
    files = sorted((WORKFLOW / "config").glob("*.yaml"))
    return {"demo" if file.stem == "config" else file.stem: file for file in files}


def _split_study(words: list[str]) -> tuple[Path | None, list[str]]:
    """The study, which may stand before or after Snakemake's options, and those options."""
    packaged = _packaged_studies()
    for place, word in enumerate(words):
        first = place == 0 and not word.startswith("-")
        loose = word.lower().endswith(_YAML) and not word.startswith("-") and "=" not in word
        if word.startswith("--configfile"):
            break
        if first or (loose and not words[place - 1].endswith("profile")):
            rest = words[:place] + words[place + 1 :]
            if Path(word).is_file():
                return Path(word), rest
            if word in packaged:
                return packaged[word], rest
            raise InputError(
                f"There is no study file {word}. Draft one with `statewise init TABLE`, or name "
                f"one of: {', '.join(packaged)}."
            )
    return None, words


class _StrictLoader(yaml.SafeLoader):
    """YAML lets a repeated key silently replace the first, which loses the user's edit."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        names = [key.value for key, _ in node.value]
        for place, (key, _) in enumerate(node.value):
            if key.value in names[:place]:
                problem = f"{key.value!r} is set twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


def _read_study(study: Path) -> Any:
    config = None
    if study.suffix.lower() in (*_YAML, ".json"):
        try:
            config = yaml.load(as_utf8(study.read_bytes()), _StrictLoader)
        except yaml.YAMLError as error:
            raise InputError(f"{study} is not valid YAML: {error}") from None
    if not isinstance(config, dict):
        raise InputError(f"{study} is not a study file. Draft one with `statewise init TABLE`.")
    return config
