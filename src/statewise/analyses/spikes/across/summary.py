"""Do the neurons switch between states, in these animals and not only in one recording?"""

from collections.abc import Mapping, Sequence
from math import nan

import numpy as np
import xarray as xr

from statewise.analyses.parts import as_summary
from statewise.analyses.spikes.across import wording
from statewise.analyses.spikes.verdict.summary import QUESTION
from statewise.errors import InputError
from statewise.io.recordings.reading import Reading
from statewise.support.arrays import Floats
from statewise.validation.findings import (
    Answer,
    Finding,
    SignificanceTest,
    findings_in,
    warnings_in,
)
from statewise.validation.intervals import ESTIMATES, Samples, mean_interval, p_value
from statewise.validation.verdict import Verdict

GAIN, N_STATES, DWELL = "spike_gain_over_rival", "spike_n_states", "spike_state_dwell_s"
# The findings of each recording that are averaged as they are.
_MEANS = {
    "heldout_bits_per_s": "Held-out gain of the reported model over constant rates, in bits/s",
    "heldout_bits_per_spike": "The same in bits a spike",
    "one_state_bits_per_s": "Held-out gain of a one-state GLM over constant rates, in bits/s",
    "spike_cosmoothing_states": "Co-smoothing of each recording's best states, in bits a spike",
    "spike_cosmoothing_rival": "Co-smoothing of their best rival, in bits a spike",
    "spike_cosmoothing_one_state": "Co-smoothing of the one-state model, in bits a spike",
}
MEASURES = (GAIN, N_STATES, DWELL, *_MEANS)


def _by_sample(values: Floats, samples: Samples) -> Floats:
    return samples.sums(values) / samples.sums(np.ones(len(values)))


def mean_over(values: Floats, samples: Samples) -> Floats:
    """(estimate,) of (recording,) `values`. Each sample counts once, whatever its recordings."""
    return mean_interval(_by_sample(values, samples), np.ones(samples.count))


def gain_over(gains: Floats, bounds: Floats, samples: Samples) -> Floats:
    """(estimate,): the mean gain, with an interval that takes in those of its `gain_bounds`."""
    plain, least, most = (mean_over(values, samples) for values in (gains, *bounds.T))
    return np.array([plain[0], np.minimum(plain[1], least[1]), np.maximum(plain[2], most[2])])


def _gathered(overviews: Mapping[str, xr.Dataset]) -> xr.Dataset:
    """A row for each recording, with each animal's together. Those left out have no numbers."""
    readings = {name: Reading.stored_in(one) for name, one in overviews.items()}
    order = {one.subject: 0 for one in readings.values()}
    names = sorted(overviews, key=lambda name: list(order).index(readings[name].subject))
    rows, read = [overviews[name] for name in names], [readings[name] for name in names]
    found = [{finding.name: finding[2:] for finding in findings_in(row)} for row in rows]
    texts = {
        "folder": names,
        "subject": [one.subject for one in read],
        "session": [one.session for one in read],
        "left_out_because": [one.left_out for one in read],
        "lacks": ["" if one.left_out else ", ".join(one.lacking) for one in read],
        **{key: [row.attrs.get(key, "") for row in rows] for key in ("verdict", "best", "rival")},
        "fit_warnings": [" ".join(warnings_in(row)) for row in rows],
        "n_trials": [one.n_trials or nan for one in read],
        "n_units": [float(row.get("n_units", nan)) for row in rows],
    }
    numbers = {name: [list(own.get(name, [nan] * 3)) for own in found] for name in MEASURES}
    bounds = [row["gain_bounds"].values if "gain_bounds" in row else [nan, nan] for row in rows]
    return xr.Dataset(
        {name: ("recording", values) for name, values in texts.items()}
        | {name: (("recording", "estimate"), values) for name, values in numbers.items()}
        | {"gain_bounds": (("recording", "end"), np.array(bounds))},
        {"recording": [one.label for one in read], "estimate": ESTIMATES},
    )


def fitted(summary: xr.Dataset) -> xr.Dataset:
    """The recordings that were not left out."""
    return summary.isel(recording=summary["left_out_because"].values == "")


def summarise(
    overviews: Mapping[str, xr.Dataset], notes: Sequence[str] = (), named: str | None = None
) -> xr.Dataset:
    """From each recording's `overview`, by the name of its folder. The example may be `named`."""
    everything = _gathered(overviews)
    kept = fitted(everything)
    samples, values = Samples.from_subjects(kept["subject"].values), kept.sel(estimate="value")
    gains, over = values[GAIN].values, wording.interval_over(samples, kept["subject"].values)
    gain = gain_over(gains, kept["gain_bounds"].values, samples)
    verdict = Verdict.from_interval(*gain[1:])
    if len(gains) == 1:
        gain, verdict = kept[GAIN].values[0], Verdict(kept["verdict"].item())
    unit = "animals" if samples.are_subjects else "sessions"
    mean = f"mean, with a 95% interval over {unit}"
    is_supported = kept["verdict"].values == Verdict.SUPPORTED
    findings = [
        Finding(
            "spike_states_supported",
            "1 if, across the recordings, states predict held-out trials clearly better than both "
            "continuous latents and one state, and otherwise 0",
            float(verdict is Verdict.SUPPORTED),
        ),
        Finding(
            GAIN,
            f"Held-out gain in bits/s of each recording's best states over its best rival. The "
            f"95% interval is {over}",
            *gain.tolist(),
        ),
        Finding("n_recordings", "The recordings that were fitted", len(gains)),
        Finding("n_recordings_supported", "Those that support states alone", is_supported.sum()),
        Finding("n_recordings_left_out", "Those with too little data", len(overviews) - len(gains)),
        Finding("n_recorded_animals", "The fitted ones' animals", len(set(kept["subject"].values))),
        Finding(N_STATES, "The median number of states reported", float(values[N_STATES].median())),
        Finding(
            DWELL,
            f"The expected stay in a spike state, in seconds (geometric {mean})",
            *np.exp(mean_over(np.log(values[DWELL].values), samples)).tolist(),
        ),
    ]
    findings += [
        Finding(name, f"{meaning} ({mean})", *mean_over(values[name].values, samples).tolist())
        for name, meaning in _MEANS.items()
    ]
    example = np.argsort(gains)[(len(gains) - 1) // 2]  # a typical one, and not the best
    if named is not None:
        if named not in kept["folder"]:
            raise InputError(
                f"In `figures.example_recording`: {named!r} has too little data to fit."
            )
        example = kept["folder"].values.tolist().index(named)
    summary = everything.assign(
        gain=("estimate", gain), sample_gain=("sample", _by_sample(gains, samples))
    ).assign_attrs(
        verdict=str(verdict),
        samples=unit,
        example=kept["folder"].values[example].item(),
        example_is_named=int(named is not None),
        example_label=kept["recording"].values[example].item(),
    )
    answers = [
        Answer(QUESTION, wording.verdict_text(verdict, gain, over, kept), is_verdict=True),
        Answer("Which recordings were analysed?", wording.coverage_text(everything, kept)),
    ]
    simulated = any(one.attrs.get("simulated") for one in overviews.values())
    warnings = [*wording.warnings_about(everything), *notes]
    # By the interval's end on the side of 0, so that the test agrees with the verdict.
    value, low, high = gain.tolist()
    margin = value - low if value > 0 else high - value
    p = p_value(value, value + margin, samples.count)
    family, measure = "Spike states against their rivals, in all", "Held-out gain (bits/s)"
    tests = [SignificanceTest(family, measure, value, p, p, low, high)] * (samples.count > 1)
    return as_summary(summary, simulated, findings, warnings=warnings, answers=answers, tests=tests)
