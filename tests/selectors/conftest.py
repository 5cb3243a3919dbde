import json
import subprocess

import pytest


@pytest.fixture
def run_r(tmp_path, needs_r):
    """Call the R function `code` on each case, passing both ways as JSON, in one R process."""
    needs_r("jsonlite", "glmnet")

    def run(code, cases):
        (tmp_path / "cases.json").write_text(json.dumps(cases))
        (tmp_path / "run.R").write_text(
            'cases <- jsonlite::read_json("cases.json", simplifyVector = TRUE,\n'
            "    simplifyDataFrame = FALSE)\n"
            f"answers <- lapply(cases, {code})\n"
            'jsonlite::write_json(answers, "answers.json", digits = I(17), na = "null")\n'
        )
        done = subprocess.run(["Rscript", "run.R"], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads((tmp_path / "answers.json").read_text())

    return run
