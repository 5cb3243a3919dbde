"""The reference and the index keep up with the package and the pages."""

import inspect

import pyvarsel
from docs import build_reference

DOCS = build_reference.PAGE.parent


def test_the_reference_is_current():
    current = build_reference.PAGE.read_text(encoding="utf-8") == build_reference.page()
    assert current, "run python docs/build_reference.py"


def test_the_reference_has_every_public_name():
    page = build_reference.page()
    assert [name for name in pyvarsel.__all__ if f"### `{name}" not in page] == []


def test_the_index_has_every_page():
    index = (DOCS / "README.md").read_text(encoding="utf-8")
    pages = {page.relative_to(DOCS).as_posix() for page in DOCS.rglob("*.md")} - {"README.md"}
    assert [page for page in sorted(pages) if f"]({page})" not in index] == []


def test_every_public_method_has_a_signature():
    """`inspect` evaluates annotations, so one that only the type checker imports must stay text."""
    public = [getattr(pyvarsel, name) for name in pyvarsel.__all__]
    methods = [m for each in public for _, m in inspect.getmembers(each, inspect.isfunction)]
    assert methods and all(inspect.signature(method) for method in methods)
