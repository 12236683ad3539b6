"""python -m benchmarks [library] [peers] [spikes] [studies] [prediction]

Set STATEWISE_DATA for the cases on real data. Run nothing else meanwhile.
"""

import subprocess
import sys
import warnings
from importlib import import_module

from benchmarks.timing import DATA

PARTS = ("library", "peers", "spikes", "studies", "prediction")

warnings.simplefilter("ignore")
if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"Unknown part {unknown.pop()!r}; choose from {', '.join(PARTS)}.")
for part in sys.argv[1:] or PARTS:
    if part == "spikes":  # it sets its own thread limits before NumPy loads
        recording = ["--recording", DATA / "data/insula/insula.mat"] if DATA else []
        subprocess.run([sys.executable, "-m", "benchmarks.spikes", *recording], check=True)
    else:
        import_module(f"benchmarks.{part}").main()
