import pandas as pd
import pytest

from statewise.pipeline.choice_pieces import ChoicePieces
from statewise.pipeline.choice_study import ChoiceStudy

CHOICE = ChoiceStudy.parse({"covariates": {}, "choice_inputs": ["bias"]})


def counts(pieces):
    return pieces.of_pooled_fits(4), pieces.of_subject_fits(4), pieces.of_contest()


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_only_a_large_study_is_split(tmp_path, kind):
    table = pd.DataFrame({"trial": range(10_000, 60_000), "choice": "left"})
    getattr(table, f"to_{kind}")(file := tmp_path / f"trials.{kind}", index=False)
    assert counts(ChoicePieces(CHOICE, [str(file)])) == (1, 1, 1)
    large = ChoicePieces(CHOICE, 30 * [str(file)])
    assert large.trials == pytest.approx(1_500_000, rel=0.01)
    assert counts(large) == (3, 12, 5)
    assert (large.of_pooled_fits(1), large.of_subject_fits(1)) == (1, 1)


def test_a_broken_file_is_left_for_the_reader_to_explain(tmp_path):
    (file := tmp_path / "trials.parquet").write_text("not Parquet")
    assert counts(ChoicePieces(CHOICE, [str(file)])) == (1, 1, 1)
