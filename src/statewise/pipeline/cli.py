"""The `statewise` command: draft a study file, run the workflow on one, and apply its model."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from statewise.errors import InputError
from statewise.pipeline.run_arguments import packaged_studies, snakemake_arguments
from statewise.version import __version__


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        if words[:1] == ["run"] and words[1:] not in (["-h"], ["--help"]):
            given = [word for word in words[1:] if word != "--verbose"]
            arguments = snakemake_arguments(given)
            from statewise.pipeline.run import run  # Snakemake is slow to import

            return run(arguments, verbose="--verbose" in words)
        options = _parser().parse_args(words)
        if words[0] == "apply":
            from statewise.pipeline.apply_command import apply

            apply(**vars(options))
        else:
            from statewise.pipeline.init_command import init

            init(**vars(options))
    except BrokenPipeError:  # as after `| head`, whose reader has seen enough
        return 141
    except (InputError, OSError) as error:
        print(f"statewise: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("statewise: Stopped.", file=sys.stderr)
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("statewise", description="Find hidden states with GLM-HMMs.")
    parser.add_argument("--version", action="version", version=f"statewise {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    draft = commands.add_parser("init", help="draft a study file from your own data")
    draft.add_argument("tables", nargs="+", metavar="TABLE", help="files, folders or globs")
    draft.add_argument(
        "-o", "--output", type=Path, default="study.yaml", help="default: %(default)s"
    )
    draft.add_argument(
        "--sheet",
        action="append",
        help="an Excel sheet or NWB interval table that holds trials; may be repeated",
    )
    draft.add_argument(
        "--model",
        choices=["choice", "spikes", "both"],
        help="default: spikes, if there are any, or both if a trial table is beside their folders",
    )
    draft.add_argument(
        "--no-stimulus", action="store_true", help="the task has none, as in a bandit or foraging"
    )
    run = commands.add_parser(
        "run",
        help="run a study, or the simulated demo",
        usage="statewise run [STUDY] [--verbose] [Snakemake's options]",
        epilog="Any other option goes to Snakemake: --dry-run, --cores 4 (default: all), "
        "--profile slurm, --config seed=1. Results go to results/<name>/ in this folder.",
    )
    run.add_argument(
        "study",
        nargs="?",
        metavar="STUDY",
        help=f"a study file, or one of: {', '.join(packaged_studies())} (default: demo)",
    )
    run.add_argument("--verbose", action="store_true", help="show Snakemake's own output")
    apply = commands.add_parser("apply", help="find the states in new sessions with a fitted model")
    apply.add_argument("model", type=Path, metavar="MODEL", help="such as results/<name>/model.nc")
    apply.add_argument("files", nargs="+", metavar="FILE", help="trial tables, or one recording")
    apply.add_argument(
        "-o", "--output", type=Path, help="a .csv or .parquet file (default: <FILE>_states.csv)"
    )
    apply.add_argument("--force", action="store_true", help="replace the output if it exists")
    apply.add_argument(
        "--study", type=Path, help="read the files as this study does, and not as the model did"
    )
    apply.add_argument(
        "--set",
        action="append",
        default=[],
        dest="changes",
        metavar="KEY=VALUE",
        help="change a key of `choice.table` or `spikes.source`; may be repeated",
    )
    apply.add_argument(
        "--same-neurons",
        action="store_true",
        help="the neurons are the model's, although their rates or their subject's name differ",
    )
    return parser
