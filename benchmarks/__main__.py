"""python -m benchmarks [PART ...]

With no name, it runs the `USUAL` parts.
Set STATEWISE_DATA for the cases on real data. Run nothing else meanwhile.
"""

import sys
import warnings
from importlib import import_module

USUAL = ("library", "peers", "spikes", "studies", "optima", "prediction", "calibration")
PARTS = (
    *USUAL,
    "groups",
    "conditions",
    "signals",
    "spikes_large",
    "spike_models",
    "spike_peers",
    "drift",
    "dynamic",
    "bandits",
)
PARTS += ("many_recordings",)

warnings.simplefilter("ignore")
if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"Unknown part {unknown.pop()!r}; choose from {', '.join(PARTS)}.")
for part in sys.argv[1:] or USUAL:
    import_module(f"benchmarks.{part}").main()
