"""What a question about both models may need: the choice model's results, and the recordings'."""

from collections.abc import Callable
from functools import partial

from statewise.analyses.choice.readers import READERS as OF_CHOICES
from statewise.store import load_dataset

# Lists, with a function for each recording that reads its dataset, so that one at a time is in
# memory. The datasets of a recording that was left out have no variables.
READERS: dict[str, Callable[[str], object]] = OF_CHOICES | dict.fromkeys(
    ("spike_designs", "spike_models"), lambda file: partial(load_dataset, file)
)
