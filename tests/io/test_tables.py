"""Tables as people save them read as the clean one does, or stop with the cause."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from statewise.data.columns import find_column, numbers
from statewise.errors import InputError
from statewise.io import files
from statewise.io.files import search_tables
from statewise.io.tables import frames
from statewise.io.tables.read import read_sheets, read_table

CLEAN = "rat,x,side,ok\n007,-0.25,left,true\nNA,1.5,right,false\nZoë,,left,true\n"
EXPECTED = pd.DataFrame(
    {
        "rat": ["007", "NA", "Zoë"],
        "x": [-0.25, 1.5, np.nan],
        "side": ["left", "right", "left"],
        "ok": pd.array([True, False, True]),
    }
)


def read(tmp_path, text, **options):
    path = tmp_path / "t.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_sheets(path, **options)[0][""]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (CLEAN, [2, 3, 4]),
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), [2, 3, 4]),
        (CLEAN.replace("\n", "\r"), [2, 3, 4]),
        (CLEAN.replace(",", "\t"), [2, 3, 4]),
        (CLEAN.replace(",", ";"), [2, 3, 4]),
        (CLEAN.replace(",", ";").replace(".", ","), [2, 3, 4]),
        (CLEAN.replace("-0.25", '"-0,25"').replace("1.5", '"1,5"'), [2, 3, 4]),
        ("sep=;\n" + CLEAN.replace(",", ";"), [3, 4, 5]),
        (CLEAN.replace(",", " , "), [2, 3, 4]),
        (CLEAN.replace("\n", ",\n") + ",,,,\n", [2, 3, 4]),
        (CLEAN.replace("NA", "\n   \n,,,\nNA"), [2, 6, 7]),
        ("Rats, spring 2024\n\n" + CLEAN, [4, 5, 6]),
        ("Rats,,,\n,,,\n" + CLEAN, [4, 5, 6]),
        (CLEAN.replace("ë", "e\u0308").replace("-", "−").replace("true", "TRUE"), [2, 3, 4]),
        (CLEAN.replace(",,", ",n/a,"), [2, 3, 4]),
        (CLEAN.encode("cp1252"), [2, 3, 4]),
        (CLEAN.replace(",", "\t").encode("utf-16"), [2, 3, 4]),
        (("\ufeff" + CLEAN).encode("utf-16-be"), [2, 3, 4]),
        (CLEAN.replace("NA", "rat,x,side,ok\nNA"), [2, 4, 5]),
        ('"Rats,\nspring"\n' + CLEAN, [3, 4, 5]),
    ],
)
def test_a_dialect_reads_as_the_clean_file(tmp_path, text, rows):
    pd.testing.assert_frame_equal(read(tmp_path, text), EXPECTED.set_axis(rows))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("rat,x\n", "no rows"),
        ("1,2\n3,4\n", "no header"),
        ("x,x\n1,2\n", "2 columns called 'x'"),
        (CLEAN + "a,0.5", "row 5 has 2 fields"),
        (CLEAN + "a,0,5,left,true\n", "row 5 has 5 fields"),
        (CLEAN.replace("false", '"false'), "row 3 has a quotation mark"),
        (CLEAN + "Total,1.25,,\n", "row 5 holds totals"),
        (CLEAN.encode("utf-16-le"), "not UTF-8"),
        (b"a,b\n1,\x81\n", "not UTF-8"),
        ("n,x,side\n1,0,5,L\n2,1,5,R\n", "row 2 has 4 fields"),  # decimal commas, not row names
        ("n\tx\n1\t5\t\n2\t6\t\n", "row 2 has 3 fields"),
        ("n;x\n999;0,5\n1.000;1,5\n", "'1.000', where the point may separate thousands"),
        (",".join(f"c{i}" for i in range(2001)), "2,001 columns; the limit is 2,000"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_a_broken_file_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message) as error:
        read(tmp_path, text)
    assert "t.csv" in str(error.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("n,x\n1,0.5\n\n2,about 3\n", r"t.csv, row 4: column 'x' holds 'about 3'"),
        ("n;x\n1;0,5\n2;oops\n", r"row 3: column 'x' holds 'oops'"),
        ('n,x\n1,"1,234"\n', r"'1,234', which is not a plain number"),
        ("n\tx\n1\t1,234\n", r"'1,234', which is not a plain number"),
        ("n,x\n-,ms\n1,5\n", "row 2.*row of units"),
        ("n,xx\n1,5\n", "no column 'x'. Did you mean 'xx'"),
        ("by,Ann\nn,x\n1,5\n", "row 2 holds that word. If that row is the header"),
    ],
)
def test_numbers_names_the_file_column_and_row(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        numbers(read(tmp_path, text), "x", "t.csv")


@pytest.mark.parametrize("text", ["x\n0.5\n12\n", "x\n0,5\n12\n", "Times\n\n x ,n\n0.5,1\n012,2"])
def test_narrow_tables(tmp_path, text):
    assert numbers(read(tmp_path, text), "X", "t.csv").tolist() == [0.5, 12]


def test_labels_stay_as_written(tmp_path):
    table = read(tmp_path, "A,b,c,d\n1.10,NA,3,1e3\n1.1,2,4,2e3\n", labels=["a", "b", "c", "d"])
    assert table.to_numpy().tolist() == [["1.10", "NA", 3, "1e3"], ["1.1", "2", 4, "2e3"]]


def test_columns_that_differ_only_in_case_must_be_named_exactly(tmp_path):
    table = read(tmp_path, "RT,rt\n1,2\n")
    assert find_column(table, "rt", "t.csv") == "rt"
    with pytest.raises(InputError, match="could be column 'RT' or 'rt'"):
        find_column(table, "Rt", "t.csv")


@given(
    values=st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=8),
    dialect=st.sampled_from([(",", "."), ("\t", "."), (";", "."), (";", ","), ("\t", ",")]),
)
def test_numbers_survive_any_dialect_exactly(tmp_path_factory, values, dialect):
    frame = pd.DataFrame({"name": "a", "x": [0.5, *values]})
    text = frame.to_csv(sep=dialect[0], decimal=dialect[1], index=False)
    table = read(tmp_path_factory.getbasetemp(), text)
    assert numbers(table, "x", "t.csv").tolist() == [0.5, *values]


def test_excel_with_a_title_and_several_sheets(tmp_path):
    path = tmp_path / "t.xlsx"
    with pd.ExcelWriter(path) as book:
        EXPECTED.to_excel(book, sheet_name="Day 1", index=False, startrow=2)
        book.sheets["Day 1"]["A1"] = "Rats"
        EXPECTED.to_excel(book, sheet_name="Notes")
    pd.testing.assert_frame_equal(
        read_sheets(path, ["day 1"])[0]["Day 1"], EXPECTED.set_axis([4, 5, 6])
    )
    with pytest.raises(InputError, match="several sheets: Day 1, Notes"):
        read_table(path)


def test_a_sheet_of_notes_is_passed_over_and_an_error_cell_is_not_empty(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"Read me": ["Hello"]}).to_excel(book, sheet_name="Notes", index=False)
        EXPECTED.assign(x=[1, "#DIV/0!", 2]).to_excel(book, sheet_name="Rats", index=False)
    with pytest.raises(InputError, match="row 3: column 'x' holds '#ERROR'"):
        numbers(read_table(tmp_path / "t.xlsx"), "x", "t.xlsx")


def test_parquet_keeps_a_named_index_and_loses_padding(tmp_path):
    padded = EXPECTED.assign(side=pd.Categorical(EXPECTED["side"] + " "))
    padded.set_index("rat").to_parquet(tmp_path / "t.PQT")
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.PQT"), EXPECTED.set_axis([1, 2, 3]))


def test_a_column_of_lists_does_no_harm(tmp_path):
    pd.DataFrame({"licks": [[1, 2], [], None], "x": 1.5}).to_parquet(tmp_path / "t.parquet")
    assert read_table(tmp_path / "t.parquet")["licks"].fillna("").tolist() == ["[1 2]", "[]", ""]


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".nwb"])
def test_a_file_of_another_kind_than_its_name(tmp_path, suffix):
    (tmp_path / f"t{suffix}").write_text(CLEAN)
    with pytest.raises(InputError, match=f"t{suffix} is not a readable"):
        read_table(tmp_path / f"t{suffix}")


def test_nwb_interval_tables(shared):
    path = shared / "data/nwb/zheng2022.nwb"
    table = read_sheets(path, ["recognition_table"])[0]["recognition_table"]
    assert len(table) == 180
    assert table.loc[1, ["frameName", "subject_id"]].tolist() == ["SB_5_frameB_foil.png", "4"]
    with pytest.raises(InputError, match="several interval tables: encoding_table, recognition"):
        read_table(path)


def test_oversized_tables_are_refused_unread(tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(files.MAX_BYTES + 1)  # sparse
    for reader in (read_table, search_tables):
        with pytest.raises(InputError, match="limit of 8 GB"):
            reader(tmp_path / "huge.csv")
    (tmp_path / "huge.csv").unlink()
    monkeypatch.setattr(frames, "MAX_ROWS", 2)
    parquet.write_table(pa.table({"x": [1, 2, 3]}), tmp_path / "t.parquet")
    with pytest.raises(InputError, match="3 rows; the limit is 2"):
        read_table(tmp_path / "t.parquet")


def test_folders_and_globs(tmp_path):
    folder = tmp_path / "data [a]"
    for name in ("m10.csv", "m2.CSV", "z/m1.tsv", "notes.txt", "~$m2.xlsx", "._m2.csv", "a.png"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()
    (folder / "results/s").mkdir(parents=True)
    for name in ("trials.nc", "trials.csv"):
        (folder / "results/s" / name).touch()
    assert [file.name for file in search_tables(folder).files] == [
        "m2.CSV",
        "m10.csv",
        "notes.txt",
        "m1.tsv",
    ]
    found = search_tables([f"{tmp_path}/*/m1*", folder / "m10.csv", folder / "notes.txt"]).files
    assert [file.name for file in found] == ["m10.csv", "notes.txt"]
    with pytest.raises(InputError, match="No file or folder matches"):
        search_tables(tmp_path / "*.csv")
