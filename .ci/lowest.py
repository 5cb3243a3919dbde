"""Print the lowest version that pyproject.toml allows of each dependency, as pip's requirements."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
extras = project["optional-dependencies"]
for requirement in (*project["dependencies"], *extras["formats"], *extras["dask"]):
    print(requirement.replace(">=", "=="))
