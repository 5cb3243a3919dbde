"""The R package in real R. check-rpkg.sh runs all its own tests; these need more around them."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import pyvarsel as pv

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "r_compat" / "rpkg"


@pytest.fixture
def rscript(r_environment, tmp_path):
    def run(*arguments, **variables):
        env = r_environment | variables
        done = subprocess.run(
            ["Rscript", *arguments], cwd=tmp_path, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_both_packages_have_one_version():
    assert f"\nVersion: {pv.__version__}\n" in (PACKAGE / "DESCRIPTION").read_text()


def test_values_cross_intact_without_pyarrow(rscript, needs_r, tmp_path):
    needs_r("testthat")
    (tmp_path / "pyarrow.py").write_text("raise ModuleNotFoundError(name='pyarrow')")
    shutil.copytree(PACKAGE / "tests" / "testthat", tmp_path / "tests")
    code = (
        "stopifnot(!reticulate::py_module_available('pyarrow'));"
        "testthat::test_dir('tests', 'crossing', 'check', "
        "package = 'pyvarsel', load_package = 'installed')"
    )
    printed = rscript("-e", code, PYTHONPATH=f"{tmp_path}{os.pathsep}{ROOT}")
    assert "FAIL 0 | WARN 0" in printed


def test_the_benchmark_prints_a_line_for_each_interface(rscript, tmp_path):
    np.random.default_rng(0).normal(size=(5, 30)).tofile(tmp_path / "data.bin")
    printed = rscript(ROOT / "benchmarks" / "interfaces.R", "data.bin", "30", "4", "screen")
    assert [line.rsplit(",", 1)[0] for line in printed.splitlines()] == [
        "screen,R matrix,30 x 4",
        "screen,R formula,30 x 4",
    ]


def test_a_result_saved_in_format_1_prints_and_predicts(rscript):
    code = (
        "library(pyvarsel); fit <- readRDS(commandArgs(TRUE)); print(summary(fit)); confint(fit);"
        "cat('\\n', format(predict(fit, mtcars[1:3, ]), digits = 12))"
    )
    printed = rscript("-e", code, ROOT / "tests/reference/stored/isis_mtcars.rds")
    assert "factor(cyl)8" in printed
    predicted = list(map(float, printed.split()[-3:]))
    assert predicted == pytest.approx([3.068012778, 3.023093624, 3.264416370], abs=1e-9)


def test_workers_leave_nothing_to_warn_of_when_r_exits(r_environment):
    code = "x <- pyvarsel::stability('r2_select', mpg ~ ., mtcars, pairs = 2, n_jobs = 2)"
    done = subprocess.run(
        ["Rscript", "-e", code], env=r_environment, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
