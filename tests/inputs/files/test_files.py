import gzip
import io
import subprocess
import sys

import pandas as pd
import pytest

from pyvarsel import InputError
from pyvarsel.inputs.files.read import read_table

CHINESE = ["营业额", "居民数", "人均餐费", "月收入", "餐馆数", "距离"]


def csv(frame, **how):
    return frame.to_csv(index=False, lineterminator="\n", **how)


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, **options)

    return write_and_read


WRITERS = {
    "plain": csv,
    "tabs": lambda frame: csv(frame, sep="\t"),
    "semicolons": lambda frame: csv(frame, sep=";"),
    "decimal commas": lambda frame: csv(frame, sep=";", decimal=","),
    "tabs and decimal commas": lambda frame: csv(frame, sep="\t", decimal=","),
    "quoted decimal commas": lambda frame: csv(frame, decimal=","),
    "byte-order mark": lambda frame: csv(frame).encode("utf-8-sig"),
    "utf-16": lambda frame: csv(frame, sep="\t").encode("utf-16"),
    "windows": lambda frame: csv(frame).replace("\n", "\r\n"),
    "old mac": lambda frame: csv(frame).replace("\n", "\r"),
    "empty rows": lambda frame: csv(frame).replace("\n", "\n\n,,,,\n  \n", 3),
    "spaces": lambda frame: csv(frame).replace(",", " , "),
    "title": lambda frame: "Survey of 2024\n\n" + csv(frame),
    "title and commas": lambda frame: "Survey, 2024\n" + csv(frame, sep=";", decimal=","),
    "write.csv": lambda frame: frame.rename(lambda i: str(2 * i + 1)).to_csv(quoting=2),
    "write.csv2": lambda frame: frame.rename(str).to_csv(quoting=2, sep=";", decimal=","),
    "write.table": lambda frame: frame.to_csv(sep="\t", index_label=False),
    "trailing separator": lambda frame: csv(frame).replace("\n", ",\n"),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_text_gives_the_clean_table(read, restaurant, pupils, writer):
    for frame in restaurant, pupils:
        pd.testing.assert_frame_equal(read(WRITERS[writer](frame)), frame)


def test_gzip_parquet_and_standard_input(read, pupils, monkeypatch):
    data = csv(pupils, sep="\t").encode()
    pd.testing.assert_frame_equal(read(gzip.compress(data), "table.tsv.GZ"), pupils)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    pd.testing.assert_frame_equal(read_table("-"), pupils)
    pytest.importorskip("pyarrow")
    pd.testing.assert_frame_equal(read(pupils.to_parquet(), "table.parquet"), pupils)


def test_workbooks(tmp_path, pupils, restaurant):
    pytest.importorskip("openpyxl")
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pupils.to_excel(book, sheet_name="class", startrow=2, startcol=1)
        book.sheets["class"]["A1"] = "Pupils"
        restaurant.to_excel(book, sheet_name="food", index=False)
    pd.testing.assert_frame_equal(read_table(path, sheet="class"), pupils)
    pd.testing.assert_frame_equal(read_table(path, sheet="2"), restaurant)
    with pytest.raises(InputError, match="'class', 'food'; choose one with --sheet"):
        read_table(path)


def test_gbk_needs_its_name(read, restaurant):
    frame = restaurant.set_axis(CHINESE, axis=1)
    with pytest.raises(InputError, match="--encoding gbk"):
        read(csv(frame).encode("gbk"))
    pd.testing.assert_frame_equal(read(csv(frame).encode("gbk"), encoding="gbk"), frame)


def test_only_na_nan_and_nothing_are_missing(read):
    table = read("a,b\nNone,NA\nn/a,\nnull,NaN\nNA,1\n")
    assert table.isna().to_numpy().T.tolist() == [[0, 0, 0, 1], [1, 1, 1, 0]]


def test_thousands_marks(read):
    assert read("a;b\n1.234;0,5\n2;1.000,25\n").to_numpy().tolist() == [[1234, 0.5], [2, 1000.25]]
    assert read('a,b\n"1,234",0.5\n').to_numpy().tolist() == [[1234, 0.5]]
    assert read("a;b\n1,234;5\n", decimal=",").a[0] == 1.234
    assert read("a;b\n1,234;5\n", decimal=".").a[0] == 1234


def test_skip(read):
    assert list(read("Date:,today\nBy:,me\na,b,c\n1,2,3\n", skip=2)) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        ("a,b\n", {}, "no rows"),
        ("a:b\n1:2\n", {}, "--sep"),
        ("a,b,a\n1,2,3\n", {}, "duplicate column names: 'a'"),
        ("a,b,c\n1,2,3\n4,5\n", {}, "line 3 has 2 fields"),
        ("a,b\n1,2\n4,5,6\n", {}, "line 3 has 3 fields"),
        ("Date:,today\na,b,c,d\n1,2,3,4\n", {}, "--skip"),
        ("group,,other\na,b,c\n1,2,3\n", {}, "no name for column 2.*--skip 1"),
        ('a,b\n1,"2\n3,4\n', {}, "line 2 has a stray quote"),
        ("a;b\n1,234;5\n", {}, "--decimal"),
        ("a;b\n1.234;5\n", {}, "--decimal"),
        ("a;b\n1.5;5\n", {"decimal": ","}, "contradicts"),
        ("a,b\n1,2\n2,2\n3,1\n4,4\n10,9\n", {}, "line 6 holds the totals"),
        ("a,b\n1,2\n".encode("utf-16-le"), {}, "--encoding"),
        ("a,b\n1,2\n", {"encoding": "rot13"}, "--encoding"),
        ("a,b\n1,2\n", {"name": "table.csv.gz"}, "cannot read"),
        ("a,b\n1,2\n", {"name": "table.xlsx"}, "workbook"),
    ],
)
def test_refusals_name_the_cause(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


def test_a_plain_file_needs_no_heavy_library(tmp_path):
    (path := tmp_path / "table.csv").write_text("a,b\n1,2\n")
    code = "import sys, pyvarsel.inputs.files.read as f\n"
    code += "f.read_table(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, path], text=True).split()
    assert not {"clevercsv", "python_calamine", "patsy", "sklearn", "statsmodels"} & set(loaded)


def test_ames_keeps_none_as_a_level(read, dataset):
    ames = dataset("ames_clean")
    table = read(csv(ames))
    assert (table.Mas_Vnr_Type == "None").any()
    pd.testing.assert_series_equal(table.nunique(), ames.nunique())
