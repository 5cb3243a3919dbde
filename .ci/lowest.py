"""Print the lowest version that pyproject.toml allows of each dependency, as pip's constraints."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
extras = project["optional-dependencies"]
for requirement in (*project["dependencies"], *extras["formats"], *extras["dask"]):
    print(re.sub(r"\[.*]", "", requirement).replace(">=", "=="))
print("pyparsing<3.3")  # later ones warn of how the lowest matplotlib calls them
