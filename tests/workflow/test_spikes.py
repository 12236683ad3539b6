"""The insula study's rules and config, on a small simulated file from a loopback server."""

import os
import re
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import yaml
from matplotlib.image import imread

from statewise.plots.section import Section
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.example_recording import simulate_recording
from statewise.store import checksum, load_dataset
from statewise.validation.findings import findings_in
from tests.io.recordings import files


def test_the_study_runs_from_its_download_to_its_figures(tmp_path, pytestconfig):
    root = pytestconfig.rootpath
    recording, _ = simulate_recording({"neurons": 5, "trials": 1, "trial_duration": 140})
    file = files.insula(tmp_path / "insula.mat", recording)
    config = yaml.safe_load((root / "config/insula.yaml").read_text())
    spikes = config["spikes"]
    spikes |= {"n_states": 2, "compare_states": [], "folds": 2, "jobs": 1, "ablation_iterations": 3}
    spikes["figures"]["example_trial"] = 1
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/insula.mat"
        spikes["source"]["download"] = {"url": url, "sha256": checksum(file)}
        (tmp_path / "study.yaml").write_text(yaml.safe_dump(config))
        command = [sys.executable, "-m", "snakemake", "-s", root / "Snakefile", "-d", tmp_path]
        command += [
            "--configfile",
            tmp_path / "study.yaml",
            "--cores",
            "1",
            "--until",
            "spike_figures",
            "spike_states_tables",
        ]
        environment = os.environ | {"no_proxy": "127.0.0.1"}
        done = subprocess.run(command, capture_output=True, text=True, env=environment)
        server.shutdown()
    assert done.returncode == 0, done.stderr
    results = tmp_path / "results/insula"
    found = {
        f.name: f.value
        for f in findings_in(load_dataset(results / "summaries/spike_validation.nc"))
    }
    assert found["nonfinite_weight_share"] == 0
    assert found["heldout_bits_per_s"] > found["shuffled_bits_per_s"]
    bins, trials = (pd.read_csv(results / f"spike_{rows}.csv") for rows in ("bins", "trials"))
    assert len(bins) == trials["n_scored_bins"].sum()
    for name in (
        "verdict",
        "validation",
        "selection",
        "states",
        "timing",
        "responses",
        "ablations",
    ):
        section = Section.load(results / f"sections/spike_{name}.json")
        assert section.caption
        assert imread(results / f"figures/{section.figure}.png")[..., :3].std() > 0.05


def snakemake(root, folder, recording, *options):
    design = {"events": [{"name": "{go}", "times": "start"}]}
    study = {"name": "mine", "recording": recording, "spikes": {"design": design}}
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    command = [sys.executable, "-m", "snakemake", "-s", root / "Snakefile", "-d", folder]
    command += ["--configfile", folder / "study.yaml", "--cores", "1", *options]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def test_a_list_of_folders_with_braces_in_their_names(tmp_path, pytestconfig):
    names = [files.phy(tmp_path / name).name for name in ("{day1} probe0", "{day1} probe1")]
    snakemake(pytestconfig.rootpath, tmp_path, names, "--until", "spike_design")
    design = SpikeDesign.from_dataset(load_dataset(tmp_path / "results/mine/spikes/design.nc"))
    assert design.totals().tolist() == [400] * 12


def test_cluster_jobs_are_sized_by_the_spikes_not_the_voltage(tmp_path, pytestconfig):
    root = pytestconfig.rootpath
    os.truncate(files.nwb(tmp_path / "a.nwb"), 60_000_000_000)  # sparse, so it takes no space
    plan = snakemake(root, tmp_path, "a.nwb", "-n", "--profile", root / "workflow/profiles/slurm")
    assert max(map(int, re.findall(r"\bmem_mb=(\d+)", plan))) < 8000
    assert max(map(int, re.findall(r"\bruntime=(\d+)", plan))) < 90
