"""The checked study, and what every stage shares."""

import hashlib
import os
import sys
from pathlib import Path

ROOT = Path(workflow.basedir)
if (ROOT / "src").is_dir():  # a checkout runs its own library, also in a rule's conda environment
    sys.path.insert(0, str(ROOT / "src"))
    os.environ.update(PYTHONPATH=os.pathsep.join(filter(None, [sys.path[0], os.getenv("PYTHONPATH")])))
os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")  # NFS and Lustre refuse the locks

from statewise.errors import InputError
from statewise.support.code_hash import code_hash
from statewise.pipeline.study import Study

# Snakemake merges --configfile over this one, so it is read only when there is no other.
if not workflow.config_settings.configfiles:

    configfile: ROOT / "config/config.yaml"


try:
    STUDY = Study.parse(config, "the study's config")
except InputError as error:
    sys.exit(str(error))

OUT = f"results/{STUDY.name}"
ENVIRONMENT = str(ROOT / "envs/statewise.yaml")
os.environ.update(STATEWISE_PINS=str(ROOT / "envs/requirements.txt"))  # which that file installs

# Each stage adds to these lists.
TARGETS = []  # what `rule all` asks for
SUMMARIES = []  # datasets that carry findings, in the order of findings.csv
SECTIONS = []  # the report's sections, in order


def code(script):
    """A rule's `code` parameter: it changes with the script or any library file it imports."""
    return code_hash(ROOT / "workflow/scripts" / script)


def stamp(file):
    """A parameter that changes with a data file. Snakemake alone would miss an older copy."""
    status = Path(file).stat()
    if status.st_size > 10_000_000:  # too slow to read at every start
        return f"{status.st_size} {status.st_mtime_ns}"
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()


def figure_files(name, category):
    """The outputs of a rule that draws one figure and describes it for the report."""
    png = report(
        f"{OUT}/figures/{name}.png", caption=str(ROOT / "workflow/report/figure.rst"), category=category
    )
    return [png, f"{OUT}/figures/{name}.pdf", f"{OUT}/sections/{name}.json"]
