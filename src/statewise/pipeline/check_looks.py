"""The names in the study's `figures` block that only the data can vouch for."""

from statewise.data.trials import Trials
from statewise.plots.settings import Looks, require_known


def check_against_data(looks: Looks, trials: Trials, covariates: list[str]) -> None:
    """`covariates` are the design's, in which a category is named such as "side[left]"."""
    subjects = list(dict.fromkeys(trials.sessions["subject"]))
    if looks.example_subject is not None:
        what = "subject, of those with trials to fit, called"
        require_known("example_subject", what, [looks.example_subject], subjects)
    groups = dict.fromkeys(filter(None, trials.sessions["group"]))
    levels = [*groups, *(trials.condition.levels if trials.condition else ())]
    require_known("level_colours", "group or level of the condition", looks.level_colours, levels)
    split = {name.partition("[")[0] for name in covariates}
    categories = [name for name in looks.labels if "[" in name and name.partition("[")[0] in split]
    require_known("labels", "covariate", categories, covariates)
