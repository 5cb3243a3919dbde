"""Asking real R, in a process of its own. Data goes as JSON, and never as code."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

GET_R = (
    "Install R, put Rscript on the PATH, and in R run "
    'install.packages(c("jsonlite", "glmnet", "emplik", "sandwich")).'
)
NO_JSONLITE = 3  # the exit status of reference.R


class RError(RuntimeError):
    """R, or a part that it needs, is missing or has failed. The message says what to do."""


class RMissing(RError):
    """R cannot be asked at all."""


def ask(questions: list[dict[str, Any]]) -> dict[str, Any]:
    """The `versions` of R and of the packages that it has, and its `answers` in order."""
    home = os.environ.get("R_HOME")
    rscript = shutil.which("Rscript", path=Path(home, "bin") if home else None)
    if rscript is None:
        raise RMissing(f"R was not found. {GET_R}")
    with TemporaryDirectory() as folder:
        asked, answered = Path(folder, "questions.json"), Path(folder, "answers.json")
        asked.write_text(json.dumps(questions))
        command = [rscript, str(Path(__file__).with_name("reference.R")), str(asked), str(answered)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode == NO_JSONLITE:
            raise RMissing(how_to_install("jsonlite"))
        if done.returncode:
            raise RError(f"R failed: {done.stderr.strip()}")
        return json.loads(answered.read_text(encoding="utf-8"))


def how_to_install(package: str) -> str:
    return f'R lacks {package}; in R, run install.packages("{package}").'
