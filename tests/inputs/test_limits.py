import gzip
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from pyvarsel import LimitError
from pyvarsel.inputs.files import read as files
from pyvarsel.inputs.prepare import prepare

WIDE = pd.DataFrame(np.random.default_rng(0).normal(size=(10, 3000))).add_prefix("x")
ROWS = np.arange(200_000)
TALL = pd.DataFrame({"x0": ROWS % 7.0, "many": ROWS // 2, "g": ROWS % 1999, "h": ROWS % 300})


@pytest.mark.parametrize(
    ("right", "data", "message"),
    [
        ("(.)^2", WIDE, "100,000 interactions"),
        ("(.)^2", WIDE.iloc[:, :500], "100,000 interactions"),
        ("*".join(f"x{i}" for i in range(1, 40)), WIDE, "at most 8 variables"),
        ("(.)" + "^1" * 5000, WIDE, "100,000 interactions"),
        ("(" * 5000 + "x1" + ")" * 5000, WIDE, "50 deep"),
        ("I(" + "+".join(WIDE.columns) + ")", WIDE, "at most 400"),
        ("factor(many)", TALL, "100,000 levels"),
        ("C(g, Sum)", TALL, "cells"),
        ("factor(g):factor(h % 10)", TALL, "cells"),
        ("factor(g):factor(h)", TALL[:2000], "200,000 columns"),
    ],
    ids=range(10),
)
def test_refusals_come_before_the_memory_is_taken(right, data, message):
    tracemalloc.start()
    with pytest.raises(LimitError, match=message):
        prepare(f"x0 ~ {right}", data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6


def test_a_large_factor_is_refused_only_where_it_must_be_dense():
    problem = prepare("x0 ~ factor(g)", TALL).problem
    assert problem.design([0]).shape == (200_000, 1999)
    with pytest.raises(LimitError, match="dense matrix"):
        problem.matrix([0])


def test_a_compressed_file_counts_at_its_full_size(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 2**20)
    (path := tmp_path / "big.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 2**20))
    with pytest.raises(LimitError, match="1 MiB"):
        files.read_table(path)
