import json
import os
import shutil
import subprocess

import pytest


@pytest.fixture
def run_r(tmp_path):
    """Call the R function `code` on each case, passing both ways as JSON, in one R process."""
    if shutil.which("Rscript") is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Rscript is not on the PATH")

    def run(code, cases):
        (tmp_path / "cases.json").write_text(json.dumps(cases))
        (tmp_path / "run.R").write_text(
            'cases <- jsonlite::read_json("cases.json", simplifyVector = TRUE,\n'
            "    simplifyDataFrame = FALSE)\n"
            f"answers <- lapply(cases, {code})\n"
            'jsonlite::write_json(answers, "answers.json", digits = I(17), na = "null")\n'
        )
        done = subprocess.run(["Rscript", "run.R"], cwd=tmp_path, capture_output=True, text=True)
        if "there is no package called" in done.stderr and not os.environ.get("CI"):
            pytest.skip("R needs the packages jsonlite and glmnet")
        assert done.returncode == 0, done.stderr
        return json.loads((tmp_path / "answers.json").read_text())

    return run
