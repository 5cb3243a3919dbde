"""`to_r`, each time in a new process: an embedded R cannot be stopped again."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import pyvarsel as pv
import r_compat

SCRIPT = """
import pyvarsel as pv, r_compat
from rpy2.robjects import globalenv, r

data = pv.datasets.load("restaurant").rename(columns={"spend": "stop('ran')"})
data.to_csv("data.csv", index=False)
globalenv["fit"] = r_compat.to_r(pv.step("turnover ~ .", data))
globalenv["empty"] = r_compat.to_r(pv.isis_ael("turnover ~ .", data, max_terms=0))
globalenv["share"] = r_compat.to_r(pv.explained_variation("turnover ~ .", data))
r('''
data <- read.csv("data.csv", check.names = FALSE)
full <- lm(turnover ~ ., data)
stopifnot(
  all.equal(unname(fit$coef), unname(coef(lm(fit$formula, data)))),
  identical(names(fit$coef), fit$tidy$term),
  identical(names(data)[-1][fit$positions], fit$selected),
  all.equal(fit$path$Df, step(full, trace = 0)$anova$Df),
  is.data.frame(fit$path),
  identical(empty$selected, character(0)),
  all.equal(share$estimate, summary(full)$adj.r.squared)
)''')
"""


@pytest.fixture
def run_python(needs_r, tmp_path):
    needs_r(rpy2=True)
    # conda's R needs the C++ library in the folder above its home, and not the system's.
    home = subprocess.check_output(["R", "RHOME"], text=True).strip()
    libraries = filter(None, [str(Path(home).parent), os.environ.get("LD_LIBRARY_PATH")])
    env = os.environ | {"LD_LIBRARY_PATH": os.pathsep.join(libraries), "RPY2_CFFI_MODE": "ABI"}

    def run(*arguments):
        done = subprocess.run(
            [sys.executable, *arguments], cwd=tmp_path, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr

    return run


def test_r_refits_what_it_is_given(run_python):
    run_python("-c", SCRIPT)


def test_the_example_in_the_docs(run_python):
    run_python("-m", "doctest", str(Path(__file__).parents[2] / "docs" / "r.md"))


def test_without_rpy2_it_says_what_to_install(monkeypatch, restaurant):
    monkeypatch.setitem(sys.modules, "rpy2", None)
    with pytest.raises(r_compat.RError, match="pip install rpy2"):
        r_compat.to_r(pv.step("turnover ~ .", restaurant))
