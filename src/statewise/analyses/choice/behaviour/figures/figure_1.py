"""Figure 1: the sessions and blocks of the task."""

from itertools import cycle

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from statewise.analyses.choice.behaviour.figures.paper import PaperSummaries
from statewise.plots import marks
from statewise.plots.marks import GREY, labels, short
from statewise.plots.sheet import Panel, Row, Sheet


def _session_lengths(axes: Axes, task: xr.Dataset) -> str:
    subjects = labels(task["session_subject"])
    places = {name: n for n, name in enumerate(dict.fromkeys(subjects))}
    x = np.array([places[name] for name in subjects]) + marks.jitter(len(subjects))
    axes.plot(x, task["n_trials"], "o", color=GREY, ms=2 if len(x) > 200 else 3, mew=0, alpha=0.8)
    marks.categories(axes, (short(name, 16) for name in places), room=90)
    axes.set(ylabel="Trials in a session", ylim=(0, 1.05 * task["n_trials"].max().item()))
    axes.set_xlabel("Subject")
    return f"The length of each of the {task.sizes['session']:,} sessions, by subject."


def _block_structure(axes: Axes, task: xr.Dataset) -> str:
    trials, choices = marks.trial_axis(axes, task), labels(task["choice"])
    caption = "The blocks of a session of median length."
    if "example_rewarded" not in task:
        axes.set_yticks([])
        return caption
    two = len(choices) == 2
    for n, style in zip([1] if two else range(len(choices)), cycle(("-", "--", ":", "-."))):
        shares = task["example_rewarded"].values[:, n]
        axes.step(trials, shares, where="mid", color="k", ls=style)
    axes.set(ylabel=f"P({short(choices[1]) if two else 'choice'} is rewarded)", ylim=(0, 1))
    if not two:
        axes.legend(axes.lines, map(short, choices), ncols=4, loc="upper left")
    return (
        f"{caption} The line is the share of all trials, in blocks of that kind, that reward the "
        "choice."
    )


def _block_lengths(axes: Axes, task: xr.Dataset) -> str:
    lengths = task["block_length"].values
    marks.histogram(axes, lengths)
    marks.median_line(axes, float(np.median(lengths)))
    axes.set(xlabel="Block length (trials)", ylabel="Blocks")
    return (
        f"The lengths of the {task.sizes['block']:,} biased blocks that no session's end cut "
        f"short; their mean is {lengths.mean():.1f} trials."
    )


def sheet(paper: PaperSummaries) -> Sheet:
    a = Panel(_session_lengths, width=2)
    b = Panel(_block_structure, width=2, needs="block_structure", name="block structure")
    c = Panel(_block_lengths, needs="block_lengths", name="block lengths")
    task, rows = paper.task, [Row([a]), Row([b, c], 1.7)]
    return Sheet("Figure 1. The task", task, rows, marks.block_key(task))
