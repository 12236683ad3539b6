"""The spike model at its largest sizes, which take several minutes."""

from benchmarks.spikes import scaling


def main() -> None:
    scaling((1000, 100_000), (100, 1_000_000), (1000, 1_000_000))
