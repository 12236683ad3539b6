import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

from statewise import ChoiceGLMHMM, InputError, load
from statewise.choice.storage import design_dataset, design_from
from statewise.store import FORMAT_VERSION, load_dataset, save_dataset


def test_a_fit_comes_back_whole(fitted, design, cohort, tmp_path):
    fitted.standard_errors(design)
    fitted.save(tmp_path / "fit.nc")
    loaded = load(tmp_path / "fit.nc")
    assert_array_equal(loaded.predict_proba(cohort), fitted.predict_proba(design))
    assert_array_equal(loaded.errors_.flat(), fitted.errors_.flat())
    assert (loaded.starts_, loaded.settings()) == (fitted.starts_, fitted.settings())
    assert repr(loaded) == repr(fitted)
    stored = xr.load_dataset(tmp_path / "fit.nc")
    assert stored["weights"].sel(choice="right", covariate="stimulus")[0] > 0
    assert stored.attrs["reference_choice"] == "left"
    assert stored.attrs["format_version"] == FORMAT_VERSION
    assert stored.attrs["simulated"]


@pytest.mark.parametrize(
    "extra",
    [
        {},
        {"transition_weights": np.ones((2, 2, 1)), "initial": [1, 0]},
        {"response_time_weights": [[0.0], [1.0]], "response_time_spread": [1, 2]},
    ],
)
def test_given_parameters_come_back(extra, tmp_path):
    model = ChoiceGLMHMM.from_parameters(weights=np.arange(8).reshape(2, 2, 2), **extra)
    model.save(tmp_path / "given.nc")
    for stored, given in zip(
        load(tmp_path / "given.nc").parameters_, model.parameters_, strict=True
    ):
        assert_array_equal(stored, given, strict=True)


def test_a_stored_design_simulates_as_before(design, fitted, tmp_path):
    save_dataset(design_dataset(design), tmp_path / "design.nc")
    stored = design_from(load_dataset(tmp_path / "design.nc"))
    assert_array_equal(fitted.simulate(stored).choices, fitted.simulate(design).choices)
    assert_array_equal(stored.subject, design.subject)


def test_a_failed_or_overlapping_save_loses_nothing(fitted, tmp_path):
    path = tmp_path / "fit.nc"
    fitted.save(path)
    with xr.open_dataset(path):
        fitted.save(path)
    with pytest.raises(TypeError):
        save_dataset(xr.Dataset(attrs={"unstorable": object()}), path)
    assert load(path).log_likelihood_ == fitted.log_likelihood_
    assert list(tmp_path.iterdir()) == [path]


def test_other_files_are_refused_by_name(tmp_path):
    (tmp_path / "text.nc").write_text("not NetCDF")
    xr.Dataset().to_netcdf(tmp_path / "foreign.nc")
    xr.Dataset(attrs={"format_version": 99}).to_netcdf(tmp_path / "future.nc")
    for name, cause in {
        "text": "not a readable",
        "foreign": "not saved by",
        "future": "upgrade",
    }.items():
        with pytest.raises(InputError, match=f"{name}.nc.*{cause}"):
            load(tmp_path / f"{name}.nc")


def test_stored_response_time_weights_are_not_labelled_as_logits():
    stored = ChoiceGLMHMM.from_parameters(
        weights=[[1.0]], response_time_weights=[[-1.0]], response_time_spread=[0.5]
    ).to_dataset()
    assert stored["weights"].attrs["units"] == "logits"
    assert stored["response_time_weights"].attrs["units"] == "log seconds"
