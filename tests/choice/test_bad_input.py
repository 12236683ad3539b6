import numpy as np
import pandas as pd
import pytest

from statewise import ChoiceGLMHMM, FitWarning, InputError, cross_validate, fit_subjects, load
from statewise.pipeline.study import Study
from tests.choice.conftest import TRUTH

X, Y, U = np.c_[np.arange(6.0), np.ones(6)], np.array([0, 1, 0, 1, 1, 0.0]), np.arange(6.0)[:, None]


def with_value(array, index, value):
    changed = array.copy()
    changed[index] = value
    return changed


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": X[:, 0]}, r"X must have shape \(trial, column\)"),
        ({"X": X[:0], "y": Y[:0], "U": None}, "no rows"),
        ({"X": [["a"]] * 6}, "X must hold numbers"),
        ({"X": with_value(X, (3, 1), np.nan)}, "X must be finite, but is nan at trial 3, column 1"),
        ({"X": np.ma.masked_equal(X, 4)}, "X must be finite, but is nan at trial 4"),
        ({"X": X * 1e200}, "X holds values beyond"),
        ({"X": np.ones((6, 501))}, "the limit is 500"),
        ({"U": with_value(U, 2, np.inf)}, "U must be finite, but is inf at trial 2"),
        ({"U": U[1:]}, "U has 5 rows, but X has 6"),
        ({"y": Y[1:]}, r"y must have shape \(6,\)"),
        ({"y": None}, "y is needed"),
        ({"y": 2 * Y - 1}, "but is -1 at trial 0"),
        ({"y": Y + 0.5}, "but is 0.5 at trial 0"),
        ({"y": with_value(Y * 1.0, 4, np.inf)}, "but is inf at trial 4"),
        ({"y": with_value(Y * 1.0, 5, 100)}, "at most 100 choices.* 100 at trial 5"),
        ({"y": Y + 1}, r"y must number its choices 0, 1"),
        ({"y": np.ones(6)}, "y holds a single choice value"),
        ({"y": Y * np.nan}, "y holds no response"),
        ({"lengths": [2, 3]}, "lengths add up to 5, but the data have 6"),
        ({"lengths": [6, 0]}, "lengths must be whole numbers of at least 1"),
        ({"lengths": np.array([7, -1])}, "lengths must be whole numbers of at least 1"),
        ({"lengths": np.array([2**62] * 4 + [6])}, "lengths must be whole numbers"),
        ({"response_time": Y[1:]}, "response_time must have shape"),
        ({"start": ChoiceGLMHMM.from_parameters(weights=np.ones((3, 2)))}, "start does not fit"),
        ({"start": ChoiceGLMHMM()}, "start is not fitted"),
    ],
)
def test_bad_arrays_are_refused_by_name(change, message):
    with pytest.raises(InputError, match=message):
        ChoiceGLMHMM(2).fit(**{"X": X, "y": Y, "U": U} | change)


@pytest.mark.parametrize(
    "setting",
    [
        {"n_states": 0},
        {"n_states": 51},
        {"n_states": 2.5},
        {"prior_sd": 0},
        {"prior_sd": np.nan},
        {"n_jobs": 0},
        {"method": "EM"},
    ],
)
def test_bad_settings_are_refused_by_name(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        ChoiceGLMHMM(**setting)


@pytest.mark.parametrize(
    "change",
    [
        {"baseline": np.eye(3)},
        {"initial": [0.5, 0.6]},
        {"transition_weights": [[1.0]]},
        {"weights": [[np.nan]] * 2},
    ],
)
def test_bad_parameters_are_refused_by_name(change):
    with pytest.raises(InputError, match=next(iter(change))):
        ChoiceGLMHMM.from_parameters(**TRUTH | change)


def test_data_must_suit_the_model():
    model = ChoiceGLMHMM.from_parameters(**TRUTH)
    with pytest.raises(InputError, match="U has 0 columns, but the model takes 1"):
        model.posterior(X, Y)
    with pytest.raises(InputError, match="y holds 2, but the model has 2 choices"):
        model.posterior(X, 2 * Y, U=U)
    with pytest.raises(TypeError, match="Did you mean 'lengths'"):
        model.posterior(X, Y, U=U, length=[6])
    with pytest.raises(InputError, match="not fitted"):
        ChoiceGLMHMM().posterior(X, Y)
    with pytest.raises(InputError, match="parameters; the limit is 10,000"):
        ChoiceGLMHMM(50, pairwise=True).fit(X, Y, U=np.ones((6, 5)))


def test_one_fold_is_refused(design):
    with pytest.raises(InputError, match="`folds` is 1, but must be at least 2"):
        cross_validate(design, folds=1)


def test_a_misspelt_key_is_refused_with_the_nearest_one():
    choice = {"choice_inputs": ["x"], "covariates": {"x": {"column": "x", "lags": 1}}}
    with pytest.raises(
        InputError, match=r"choice.covariates.x: unknown key 'lags'. Did you mean 'lag'"
    ):
        Study.parse({"name": "a", "choice": choice})


def test_tables_keep_their_column_names(mouse, tmp_path):
    table, y = pd.DataFrame(mouse[0], columns=["s", "one"]), pd.Series(mouse[1]).astype("Int64")
    ChoiceGLMHMM(1).fit(table, y).save(tmp_path / "fit.nc")
    model = load(tmp_path / "fit.nc")
    assert model.covariates_ == ["s", "one"]
    with pytest.raises(InputError, match="X has the columns"):
        model.posterior(table[["one", "s"]], y)
    with pytest.raises(InputError, match="the data that the model was fitted to"):
        model.standard_errors(table[:500], y[:500])


def test_procedures_pass_on_their_fits_warnings(design, fitted):
    with pytest.warns(FitWarning, match="With 2 states: The fit did not converge"):
        cross_validate(design, 2, n_starts=1, max_passes=2)
    with pytest.warns(FitWarning, match="Subject simulated-.: The fit did not converge"):
        fit_subjects(fitted, design, partial_pooling=False, n_starts=1, max_passes=2)
