"""Tests on the two-node SLURM that `run`, beside this file, starts."""

import re
import subprocess
import time

from tests.workflow.studies import Project, assert_same_numbers, with_every_stage

# This cluster keeps no accounts.
CLUSTER = [
    "--profile",
    "workflow/profiles/slurm",
    "--slurm-status-command",
    "squeue",
    "--slurm-no-account",
]
CLUSTER += [
    "--slurm-init-seconds-before-status-checks",
    "2",
    "--seconds-between-status-checks",
    "2",
]


def submissions(*options):
    """Each job that SLURM knows, oldest first: its id, state, CPUs, MB, minutes and comment."""
    command = ["squeue", "--noheader", "--noconvert", "--sort=i", "--format=%i %T %C %m %l %k"]
    rows = subprocess.check_output([*command, *(options or ["--states=all"])], text=True)
    for number, state, cpus, memory, limit, name in map(str.split, rows.splitlines()):
        hours, minutes, _ = map(int, f"0:{limit}".split(":")[-3:])
        yield number, state, int(cpus), int(memory.rstrip("M")), 60 * hours + minutes, name


def test_a_study_gives_the_same_numbers_as_locally_and_outlives_a_lost_job(tmp_path):
    study = with_every_stage(taus=[2, 4], tau="auto", n_states="auto", jobs=2)
    local = Project.create(tmp_path / "local", study)
    cluster = local.copy(tmp_path / "cluster")
    local.run("--cores", "2")

    log = tmp_path / "cluster.log"
    with log.open("w") as file:
        process = cluster.start(*CLUSTER, stdout=file, stderr=file)
        lost = None
        while lost is None and process.poll() is None:
            time.sleep(0.2)
            running = submissions("--states=running")
            lost = next((job for job in running if "fit_subjects_piece" in job[-1]), None)
        assert lost, log.read_text()
        subprocess.run(["scancel", lost[0]], check=True)
        assert process.wait() == 0, log.read_text()

    assert_same_numbers(local, cluster)
    assert cluster.plan("--cores", "2") == {}

    nodes = subprocess.check_output(["squeue", "--noheader", "--states=completed", "--format=%N"])
    assert set(nodes.split()) == {b"node1", b"node2"}

    jobs = list(submissions())
    print(*jobs, sep="\n")
    first, second = (job[1:5] for job in jobs if job[-1] == lost[-1])
    assert first[:2] == ("CANCELLED", 4)
    assert second == ("COMPLETED", 4, 2 * first[2], 3 * first[3])
    assert [job[1] for job in jobs].count("COMPLETED") == len(jobs) - 1
    assert len(re.findall(r"\bgroup job designs\b", log.read_text(), re.IGNORECASE)) == 1
    assert len(jobs) < len(local.plan("--forceall"))
