"""How fast do the subjects learn and forget, and do fitted rates beat fixed filters?"""

from collections.abc import Mapping

import xarray as xr

from statewise.analyses.choice.rates.fixed_filters import SPANS, Comparison
from statewise.analyses.choice.stored_fits import pooled_model
from statewise.analyses.parts import as_summary
from statewise.choice.cohort.scores import bits, bits_interval, gain_finding, gain_test
from statewise.choice.cohort.subject_rates import fit_rates
from statewise.choice.covariates.design import Design
from statewise.choice.covariates.recipe import covariate_of, is_span
from statewise.plots.section import short_of_one
from statewise.validation.findings import Answer, Finding

_RIVALS = {
    "fixed_filters": "the best fixed filters",
    "filter_bank": f"fixed filters of all {len(SPANS)} spans at once",
    "no_values": "the same model without its values",
}
_UNCLEAR = "neither clearly better nor worse"
_NOTE = (
    "The rates above are fitted together with the reported model, and its states share them. The "
    "regressors of the study's other fits use the cohort's rates under a one-state GLM on all the "
    "choice inputs. Each held-out score uses such rates, and fixed "
    "spans, that were chosen on that fold's training sessions alone. The fixed spans are "
    f"{', '.join(map(str, SPANS))} trials, and a value's fixed filter is of the rewarded choices."
)


def summarise(design: Design, pooled: xr.Dataset) -> xr.Dataset:
    return compare_rates(design, pooled)


def compare_rates(design: Design, fits: xr.Dataset) -> xr.Dataset:
    """Fit the rates of `design`, and set them against fixed filters on held-out sessions.

    Args:
        design: One that declares `q_learning` or `filter: fit`.
        fits: `fit_pooled`'s result for it, with any number of states. Its folds are reused.

    Returns:
        What `fit_rates` does with the model of `fits`. The `gain` (estimate, rival) is that of a
        one-state GLM with fitted rates over each rival, in bits a held-out trial.

    Example:
        >>> import statewise as sw
        >>> from statewise.choice.example_mice import CohortSettings, simulate_cohort
        >>> trials = simulate_cohort(CohortSettings(subjects=1, sessions=2))
        >>> inputs = {"covariates": {"value": {"q_learning": {}}}, "choice_inputs": ["value"]}
        >>> design = sw.build_design(trials, inputs)
        >>> fits = sw.fit_pooled(sw.ChoiceGLMHMM(1), design, sw.Folds(design, 2))
        >>> sw.compare_rates(design, fits)["rival"].values.tolist()
        ['fixed_filters', 'filter_bank', 'no_values']
    """
    model, design, folds = pooled_model(fits, design)
    summary, comparison = fit_rates(design, model), Comparison(design, folds)
    summary["one_state_rates"] = "rate", list(design.recipe.rates.values())
    summary.attrs["n_states"] = model.n_states
    fitted = fits["heldout"].copy(data=comparison.fitted())
    gains = {
        "fixed_filters": fitted - comparison.best_filters(),
        "filter_bank": fitted - comparison.filter_bank(),
    }
    if values := [covariate_of(name) for name in design.recipe.rates if not is_span(name)]:
        gains["no_values"] = fitted - comparison.fitted(without=values)
    stacked = xr.concat(list(gains.values()), "rival").assign_coords(rival=list(gains))
    summary["gain"], summary["bits"] = (
        bits_interval(stacked, fits),
        bits(fitted - fits["coin"], fits),
    )

    samples = summary.attrs["samples"]
    rates = {
        name: Finding(
            name.replace(".", "_"),
            f"The cohort's {_kind(name)} of {covariate_of(name)}"
            f"{', in trials' * is_span(name)}, with a 95% interval {samples}",
            *summary["rates"].sel(rate=name).values.tolist(),
        )
        for name in design.recipe.rates
    }
    meaning = "The held-out gain of a one-state GLM with fitted rates over "
    over = {
        rival: gain_finding(f"gain_over_{rival}", meaning + _RIVALS[rival], gain, fits)
        for rival, gain in gains.items()
    }
    question = "How fast do the subjects learn and forget?"
    if not values:
        question = "How far back does the subjects' memory reach?"
    return as_summary(
        summary,
        design.simulated,
        [*rates.values(), *over.values()],
        [_NOTE],
        answers=[Answer(question, _answer(rates, over, summary))],
        tests=[gain_test(f"Fitted rates against {_RIVALS[n]}", over[n], fits) for n in over],
    )


def _kind(rate: str) -> str:
    return rate.rpartition(".")[2].replace("_", " ")


def _numbers(finding: Finding, spec: str, unit: str = "") -> str:
    value, low, high = (short_of_one(number, spec) for number in finding[2:])
    return value + unit + (f" ({low} to {high})" if finding.low <= finding.high else "")


def _answer(rates: Mapping[str, Finding], over: Mapping[str, Finding], summary: xr.Dataset) -> str:
    if "no_values" in over and not over["no_values"].low > 0:
        return (
            "These choices show no clear sign of value learning, so its rates should not be "
            "interpreted: the values change the held-out score by "
            f"{_numbers(over['no_values'], '+.4f', ' bits a trial')}."
        )

    def rate(name: str) -> str:
        numbers = _numbers(rates[name], *((".1f", " trials") if is_span(name) else (".2f",)))
        return f"a {_kind(name)} of {numbers}"

    def against(rival: str) -> str:
        gain = over[rival]
        verb = "better" if gain.low > 0 else "worse" if gain.high < 0 else _UNCLEAR
        size = _numbers(gain, "+.4f", " bits a trial")
        return f"{verb} than {_RIVALS[rival]}, with a gain of {size}"

    described = "; ".join(
        f"“{owner}” has " + " and ".join(rate(n) for n in rates if covariate_of(n) == owner)
        for owner in dict.fromkeys(map(covariate_of, rates))
    )
    text = f"The regressor {described}, with 95% intervals {summary.attrs['samples']}."
    if (K := summary.attrs["n_states"]) > 1:
        plain = ", ".join(
            format(value, ".1f" if is_span(name) else ".2f")
            for name, value in zip(rates, summary["one_state_rates"].values, strict=True)
        )
        text += f" That allows for the {K} fitted states; with one state they are {plain}."
    return (
        f"{text} In a one-state GLM, fitted rates predict held-out choices "
        f"{against('fixed_filters')}. They do {against('filter_bank')}."
    )
