# The checked study, and what every stage shares.

import hashlib
import json
import os
import sys
from pathlib import Path

from snakemake.path_modifier import PathModifier
from snakemake.sourcecache import LocalSourceFile

if isinstance(workflow.current_basedir, LocalSourceFile):
    ROOT = Path(workflow.current_basedir.get_path_or_uri(secret_free=True)).parents[1]
else:  # a module read from a repository: the installed package has the files beside the rules
    from statewise.pipeline.run_arguments import WORKFLOW as ROOT
if (ROOT / "src").is_dir():  # a checkout runs its own library, also in a rule's conda environment
    sys.path.insert(0, str(ROOT / "src"))
    os.environ.update(
        PYTHONPATH=os.pathsep.join(filter(None, [sys.path[0], os.getenv("PYTHONPATH")]))
    )
os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")  # NFS and Lustre refuse the locks

from statewise.errors import InputError
from statewise.support.code_hash import code_hash, module_files
from statewise.pipeline.study import Study

# Snakemake merges --configfile over this one, so it is read only when there is no other.
if not workflow.config_settings.configfiles:

    configfile: ROOT / "config/config.yaml"


try:
    STUDY = Study.parse(config, "the study's config")
except InputError as error:
    sys.exit(str(error))

# A module's `prefix` is applied here, once, since scripts and guards need the real folder. Left to
# Snakemake, it would miss them, and would be put before the paths of the user's data too.
OUT = workflow.modifier.path_modifier.replace_prefix(f"results/{STUDY.name}")
workflow.modifier.path_modifier = PathModifier(None, None, workflow)

ENVIRONMENT = str(ROOT / "envs/statewise.yaml")
os.environ.update(STATEWISE_PINS=str(ROOT / "envs/requirements.txt"))  # which that file installs

LOOKS = STUDY.figures

CORES = workflow.resource_settings.cores or 1
FIT_THREADS = max(1, CORES // 4)  # jobs scale better than threads
CHECKS_FIRST = 200  # the priority of jobs that may refuse the data: above that of compilation


def code(script, *modules):
    """A rule's `code` parameter: it changes with the script, `modules` or anything they import."""
    files = [file for module in modules for file in module_files(module)]
    return code_hash(ROOT / "workflow/scripts" / script, *files)


def verbatim(value):
    """A parameter that holds users' text. From a function, braces are not taken for wildcards."""
    return lambda wildcards: value


def as_inputs(files):
    """No input's name can hold a brace, so only its `stamp` follows such a file."""
    return [file for file in files if "{" not in file and "}" not in file]


def stamp(file):
    """A parameter that changes with a data file. Snakemake alone would miss an older copy."""
    status = Path(file).stat()
    if status.st_size > 10_000_000:  # too slow to read at every start
        return f"{status.st_size} {status.st_mtime_ns}"
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()


def reading_memory(megabytes, attempt):
    """For a job that reads so much of spikes, which a cluster's profile cannot see."""
    return attempt * int(4000 + 15 * megabytes)


def reading_time(megabytes, input, attempt):
    """Only the checksum reads a whole file."""
    return 3 ** (attempt - 1) * int(15 + megabytes / 20 + input.size_mb / 3000)


def summary_file(name):
    return f"{OUT}/summaries/{name}.nc"


def section_file(name):
    return f"{OUT}/sections/{name}.json"


def picture_files(name):
    return [f"{OUT}/figures/{name}.{suffix}" for suffix in LOOKS.suffixes]


def is_blank(name):
    """Whether a figure had nothing to draw, when that was last tried."""
    try:
        return json.loads(Path(section_file(name)).read_bytes())["figure"] is None
    except (OSError, ValueError, KeyError):
        return False


def figure_files(name, category):
    """The outputs of a rule that draws one figure and describes it for the report.

    Only the job can tell that there is nothing to draw, and Snakemake wants every output. So it
    touches the pictures, the run's end removes the blank ones, and no later run asks for those.
    """
    png, *others = map(touch, picture_files(name))
    if not is_blank(name):
        png = report(png, caption=str(ROOT / "workflow/report/figure.rst"), category=category)
    return [png, *others, section_file(name)]
