"""Imports run one way, along the flow of the data."""

import ast
from pathlib import Path

import pytest

import pyvarsel

BASICS = {"errors", "options", "progress", "compiled", "threads"}
NUMERICAL = {
    "design": set(),
    "screening": {"design"},
    "likelihood": {"design", "screening"},
    "baselines": {"design", "screening"},
    "variation": {"design", "screening"},
}
MAY_IMPORT = NUMERICAL | {
    "inputs": {"design"},
    "results": {"inputs", *NUMERICAL},
    "methods": {"inputs", "results", *NUMERICAL},
}


def imported(folder):
    for path in (Path(pyvarsel.__file__).parent / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_stage_imports_only_earlier_ones(folder):
    stages = {name[1] for name in imported(folder) if name[0] == "pyvarsel" and name[1:]}
    assert stages - {"__version__"} <= MAY_IMPORT[folder] | BASICS | {folder}


@pytest.mark.parametrize("folder", NUMERICAL)
def test_numerical_code_knows_no_tables(folder):
    assert not {name[0] for name in imported(folder)} & {"pandas", "patsy", "matplotlib"}


def test_the_package_does_not_import_r():
    assert not {name[0] for name in imported("")} & {"r_compat", "rpy2"}
