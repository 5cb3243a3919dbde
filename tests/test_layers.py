"""Imports run one way, along the flow of the data."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import pyvarsel
from pyvarsel.responses import FAMILIES

PACKAGE = Path(pyvarsel.__file__).parent
NUMERICAL = ["matrices", "linalg", "responses", "problem", "search", "likelihood", "variation"]
NUMERICAL += ["selectors", "inference"]
LAYERS = [*NUMERICAL, "inputs", "results", "api", "interfaces"]
TREES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): (
        ast.parse(path.read_text(encoding="utf-8"))
    )
    for path in PACKAGE.rglob("*.py")
}


def imports(module):
    """Also those inside functions, and those for type checking."""
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                name = f"{node.module}.{alias.name}"
                yield name if name in TREES else node.module


def imported_by(layer):
    inside = (module for module in TREES if f"{module}.".startswith(f"pyvarsel.{layer}."))
    return [name.split(".") for module in inside for name in imports(module)]


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_no_later_one(layer):
    used = {name[1] for name in imported_by(layer) if name[0] == "pyvarsel" and name[1:]}
    assert used and not used & set(LAYERS[LAYERS.index(layer) + 1 :])


def test_no_modules_import_each_other_in_a_circle():
    order = TopologicalSorter({module: set(imports(module)) for module in TREES}).static_order()
    assert set(order) >= set(TREES)


@pytest.mark.parametrize("layer", NUMERICAL)
def test_numerical_code_knows_no_tables(layer):
    assert not {name[0] for name in imported_by(layer)} & {"pandas", "patsy", "matplotlib"}


def test_only_the_responses_name_a_family():
    others = set(FAMILIES) - {"gaussian"}
    for module in (name for name in TREES if not name.startswith("pyvarsel.responses")):
        assert not {name.rpartition(".")[2] for name in imports(module)} & others, module
        for node in ast.walk(TREES[module]):
            if isinstance(node, ast.Compare):
                assert not {getattr(x, "value", None) for x in ast.walk(node)} & set(FAMILIES), (
                    module
                )


def test_the_package_does_not_import_r():
    assert not {x.split(".")[0] for module in TREES for x in imports(module)} & {"r_compat", "rpy2"}
