"""The examples in the README, the docs, the vignettes and the docstrings run as printed."""

import doctest
import importlib
import re

import pytest

from vignettes import render
from vignettes.render import PAGES, ROOT

R_PAGES = [page for page in PAGES if any(block.needs_r for block in render.blocks(page))]
WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for package in ("pyvarsel", "r_compat")
    for path in sorted((ROOT / package).rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


def name(page):
    return page.relative_to(ROOT).as_posix()


def check(page, folder, r_environment=None):
    for block, printed in render.run(page, folder, r_environment).items():
        assert block.shown is None or render.agree(block.shown, printed), (
            f"the output below line {block.line} is stale; run python vignettes/render.py {page}\n"
            f"It shows:\n{block.shown}\nThe code prints:\n{printed}"
        )


@pytest.mark.parametrize("page", [page for page in PAGES if page not in R_PAGES], ids=name)
def test_a_page_runs_as_printed(page, tmp_path):
    check(page, tmp_path)
    for picture in render.pictures(page):
        assert (tmp_path / picture.name).exists()


@pytest.mark.parametrize("page", R_PAGES, ids=name)
def test_a_page_with_r_runs_as_printed(page, tmp_path, request):
    try:
        r_environment = request.getfixturevalue("r_environment")
    except pytest.skip.Exception:
        check(page, tmp_path)  # the blocks that need no R
        raise
    check(page, tmp_path, r_environment)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    links = re.findall(r"]\(([^):#]+)[)#]", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_docstring_examples(module):
    result = doctest.testmod(importlib.import_module(module))
    assert result.attempted and not result.failed


@pytest.mark.parametrize(
    ("printed", "same"),
    [
        ("x1   0.25  3", True),
        ("x1 0.26 3", True),
        ("x1 0.27 3", False),
        ("x1 -0.25 3", False),
        ("x2 0.25 3", False),
        ("x1 0.25 4", False),
        ("z1 0.25 3", False),
        ("x1 0.25 3 4", False),
    ],
)
def test_only_spacing_and_rounding_are_forgiven(printed, same):
    assert render.agree("x1 0.25 3", printed) == same


def test_stale_output_fails_until_it_is_rewritten(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```python\nx = 6\n```\n\n```python\n7 * x\n```\n\n```text\n41\n```\n\nEnd\n")
    with pytest.raises(AssertionError, match="line 6 is stale"):
        check(page, tmp_path / "first")
    render.rewrite(page, tmp_path / "second", None)
    assert page.read_text().endswith("```text\n42\n```\n\nEnd\n")


def test_a_failing_command_fails_its_page(tmp_path):
    (page := tmp_path / "page.md").write_text("```sh\npyvarsel data/class.csv 'mass ~ .'\n```\n")
    with pytest.raises(RuntimeError, match="mass"):
        check(page, tmp_path / "run")
