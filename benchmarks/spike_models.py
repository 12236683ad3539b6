"""The default spike model and the paper's, on the insula with every third trial held out."""

import time
import warnings

import numpy as np
import yaml

from benchmarks.timing import DATA, ROOT, print_table
from statewise import SpikeGLMHMM, bin_recording, read_recording
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.fitted import PAPER_MODEL
from statewise.spikes.validation import score

MODELS = {
    "The paper's, 4 states": SpikeGLMHMM(4, **PAPER_MODEL),
    "Default, 1 state": SpikeGLMHMM(1),
    "Default, 4 states that differ in rates": SpikeGLMHMM(4, states_differ_in="rates"),
    "Default, 4 states": SpikeGLMHMM(4),
}


def measure(model: SpikeGLMHMM, training: SpikeDesign, test: SpikeDesign) -> dict[str, str]:
    began = time.process_time()
    model.fit(training)
    seconds, scored, predicted = (
        time.process_time() - began,
        score(model, test),
        model.predict(test),
    )
    with warnings.catch_warnings(record=True) as redraws:
        warnings.simplefilter("always")
        simulated = model.simulate(test)[0]
    return {
        "Bits/s": f"{scored['bits'] / scored['seconds']:.1f}",
        "Spikes": f"{scored['spikes']:,.0f}",
        "Predicted": f"{predicted.sum():,.0f}",
        "Highest rate": f"{predicted.max() / test.bin_width:,.0f} Hz",
        "Simulated": f"{simulated.totals().sum():,.0f}",
        "Redraws": "yes" if redraws else "no",
        "CPU": f"{seconds:.0f} s",
    }


def main() -> None:
    if DATA is None:
        print("Set STATEWISE_DATA to compare the spike models.")
        return
    study = yaml.safe_load((ROOT / "config/insula.yaml").read_text())
    design = bin_recording(
        read_recording(DATA / "data/insula/insula.mat"), study["spikes"]["design"]
    )
    training, test = design.split(np.arange(72) % 3 == 0)
    rows = [{"Model": name} | measure(model, training, test) for name, model in MODELS.items()]
    print_table("Spike models on held-out insula trials", rows)
