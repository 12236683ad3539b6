"""From the words after `statewise run` to Snakemake's arguments."""

import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from statewise.errors import InputError
from statewise.io.encoding import as_utf8
from statewise.io.undecided import refuse_undecided

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow inside the package; a checkout has it at its root.
WORKFLOW = _PACKAGE / "_workflow" if (_PACKAGE / "_workflow").is_dir() else _PACKAGE.parents[1]
_YAML = (".yaml", ".yml")
_OWN_CORES = ("--cores", "-c", "--jobs", "-j", "--executor", "-e", "--profile")


def snakemake_arguments(words: Sequence[str]) -> list[str]:
    """What `statewise run WORDS...` passes to Snakemake."""
    study, options = _split_study(list(words))
    command = []
    if study is not None:
        if any(option.startswith("--configfile") for option in options):
            raise InputError("Give a study file or --configfile, not both.")
        refuse_undecided(read_study(study), str(study))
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


def packaged_studies() -> dict[str, Path]:
    files = sorted((WORKFLOW / "config").glob("*.yaml"))
    return {"demo" if file.stem == "config" else file.stem: file for file in files}


def _split_study(words: list[str]) -> tuple[Path | None, list[str]]:
    """The study, which may stand before or after Snakemake's options, and those options."""
    packaged = packaged_studies()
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


def read_study(study: Path) -> Any:
    config = None
    if study.suffix.lower() in (*_YAML, ".json"):
        try:
            config = yaml.load(as_utf8(study.read_bytes()), _StrictLoader)
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            shown = f", at line {mark.line + 1}:\n{mark.get_snippet()}" if mark else "."
            advice = "\nIndent with spaces, not tabs." * ("'\\t'" in str(error.problem))
            raise InputError(f"{study} is not valid YAML: {error.problem}{shown}{advice}") from None
        except yaml.YAMLError as error:
            raise InputError(f"{study} is not valid YAML: {error}") from None
    if not isinstance(config, dict):
        raise InputError(f"{study} is not a study file. Draft one with `statewise init TABLE`.")
    return config
