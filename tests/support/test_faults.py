"""Mistakes in a study file are told in words."""

import copy
import re

import pytest

from statewise.errors import InputError
from statewise.pipeline.study import Study
from tests.workflow.studies import with_every_stage


def refusal(study, path, value):
    block = study = copy.deepcopy(study)
    for key in path[:-1]:
        block = block[key]
    block[path[-1]] = value
    try:
        Study.parse(study)
    except InputError as error:
        return str(error).removeprefix("In settings:\n  ")
    return ""


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("name", "my study", "name: it names a folder"),
        ("choice.n_states", 0, "choice.n_states: must be at least 1, or 'auto', but is 0."),
        ("choice.n_states", "x", "choice.n_states: must be a whole number, or 'auto', but is 'x'."),
        ("choice.state_counts", [2, 0], "choice.state_counts (item 2): must be at least 1, but"),
        ("choice.taus", 4, "choice.taus: must be a list in square brackets, but is 4."),
        ("trials", ["a.csv", 7], "trials (item 2): must be text, but is 7. If that is meant as"),
        ("spikes.design.events", [{}], "spikes.design.events (item 1).name: is needed"),
        ("spikes.source.units", {"isi": {"mx": 1}}, "spikes.source.units.isi: unknown key 'mx'"),
    ],
)
def test_one_mistake_is_one_sentence(key, value, message):
    told = refusal(with_every_stage(), key.split("."), value)
    assert told.startswith(message)
    assert "\n" not in told


def test_a_name_may_be_in_any_script():
    for name in ("su\u0308ß", "चूहा", "a.b-c_1"):
        assert not refusal(with_every_stage(), ["name"], name)


def paths(block, path=()):
    for key, value in block.items() if isinstance(block, dict) else enumerate(block):
        yield (*path, key)
        if isinstance(value, dict | list):
            yield from paths(value, (*path, key))


def test_no_setting_is_refused_in_pydantics_terms():
    study = Study.parse(with_every_stage()).plain()
    jargon = r"constrained|function-|literal\[|list\[|dict\[|Input should|\.(str|int)\b|\^|another"
    told = [
        refusal(study, path, value)
        for path in paths(study)
        for value in (-1, 1e300, "a b", "", None, True, [], [[]], {"x": 1}, {1: {}})
    ]
    assert sum(map(bool, told)) > 1000
    assert not [text for text in told if re.search(jargon, text)]
