"""A recording's fits and its verdict in one call, for a study that gives each recording a job."""

from collections.abc import Sequence
from typing import NamedTuple

import xarray as xr

from statewise.analyses.spikes.validation import summary as validation
from statewise.analyses.spikes.verdict import summary as verdict
from statewise.pipeline.spike_study import SpikeStudy
from statewise.spikes.arguments import held_out_trials
from statewise.spikes.contest.scores import join_scores, preferred_state_count, score_folds
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.model import SpikeGLMHMM
from statewise.spikes.validation import fit_fold, leave_one_out


class RecordingResults(NamedTuple):
    model: SpikeGLMHMM  # the reported fit to all the trials
    scores: xr.Dataset  # from `score_folds`
    verdict: xr.Dataset  # the summaries of those names
    validation: xr.Dataset


def analyse_recording(
    design: SpikeDesign,
    study: SpikeStudy,
    seed: int = 0,
    *,
    folds: Sequence[xr.Dataset] = (),
    paths: bool = False,
) -> RecordingResults:
    """What the separate jobs of a study of one recording find.

    `folds` are the parts of `score_folds`, if it has been run. `paths` adds the latents' paths,
    if they hold.
    """
    scores = join_scores(
        folds or [score_folds(design, study.state_counts, study.fitting, study.folds, seed)]
    )
    n_states = preferred_state_count([scores]) if study.n_states == "auto" else study.n_states
    models = fit_fold(design, [n_states], SpikeGLMHMM(seed=seed, **study.fitting.plain()))
    left_out = []
    if study.held_out is not None:
        chosen = design.take(held_out_trials(design, study.held_out))
        left_out.append(leave_one_out(chosen, n_states, study.fitting, seed))
    return RecordingResults(
        models[n_states],
        scores,
        verdict.summarise(design, models[1], [scores], paths=paths),
        validation.summarise(design, models[n_states], [scores], left_out),
    )
