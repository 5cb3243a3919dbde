"""Write docs/reference.md from the docstrings of all that is public.

    python docs/build_reference.py

Public are the names in `pyvarsel`, its modules and `r_compat`, and the classes that they return.
"""

import dataclasses
import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pyvarsel
import pyvarsel.sklearn
import r_compat

PAGE = Path(__file__).with_name("reference.md")
OURS = ("pyvarsel", "r_compat")
PREFACE = """# Reference

`python docs/build_reference.py` writes this page from the docstrings, which `help` also shows.
A selector takes `(formula, data)` or `(X, y)`. [Inputs](inputs.md) covers formulas, tables and the
options that all selectors share."""

_HEADING = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
_ENTRY = re.compile(r"^(\S.*)\n?((?: .*\n?)*)", re.MULTILINE)


def public(module: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    own = (
        name for name, x in vars(module).items() if getattr(x, "__module__", "") == module.__name__
    )
    for name in getattr(module, "__all__", None) or list(own):
        if inspect.ismodule(value := getattr(module, name)):
            yield from public(value, f"{prefix}{name}.")
        elif not name.startswith("_"):
            yield prefix + name, value


def returned(functions: list[Any]) -> Iterator[tuple[str, Any]]:
    for function in filter(inspect.isfunction, functions):
        kind = inspect.signature(function, eval_str=True).return_annotation
        if inspect.isclass(kind) and kind.__module__.startswith(OURS):
            yield kind.__name__, kind


def signature(name: str, function: Any) -> str:
    """Without the annotations, which the docstring says better."""
    found = inspect.signature(function)
    kept = [x.replace(annotation=x.empty) for x in found.parameters.values() if x.name != "self"]
    return name + str(found.replace(parameters=kept, return_annotation=found.empty))


def markdown(docstring: str, opening: bool = True) -> str:
    """From numpydoc. Lists of arguments become tables."""
    first, *rest = _HEADING.split(docstring + "\n")
    parts = [first.strip() * opening]
    for heading, body in zip(rest[::2], rest[1::2], strict=True):
        entries = [(head, " ".join(text.split())) for head, text in _ENTRY.findall(body)]
        if heading in ("Parameters", "Attributes"):
            parts.append("\n".join([f"| {heading} | |", "|---|---|", *map(_row, entries)]))
        elif heading == "Examples":
            parts.append(f"```pycon\n{body.strip()}\n```")
        elif heading == "Returns":
            parts += [f"Returns: {kind}. {text}".strip() for kind, text in entries]
        else:
            parts.append(f"**{heading}.** {body.strip()}")
    return "\n\n".join(filter(None, parts))


def _row(entry: tuple[str, str]) -> str:
    names, _, kind = entry[0].partition(" : ")
    text = ". ".join(filter(None, [kind and f"*{kind}*", entry[1]])).replace("|", "\\|")
    return f"| `{names}` | {text} |"


def written(value: Any) -> str:
    """The docstring, unless a dataclass has made it up."""
    text = inspect.cleandoc(value.__doc__ or "")
    return "" if dataclasses.is_dataclass(value) and text.startswith(f"{value.__name__}(") else text


def entry(name: str, value: Any) -> Iterator[str]:
    yield f"### `{name}`"
    if inspect.isfunction(value) or (hasattr(value, "fit") and name.startswith("sklearn.")):
        call = textwrap.fill(signature(name, value), 96, subsequent_indent="    ")
        yield f"```\n{call}\n```"
    if not inspect.isclass(value):
        yield markdown(written(value))
        return
    if issubclass(value, Exception):
        yield f"A kind of `{value.__base__.__name__}`. {written(value)}"
        return
    classes = [x for x in value.__mro__ if x.__module__.startswith(OURS)]
    yield markdown(written(value))
    yield from (markdown(written(base), opening=False) for base in classes[1:])
    members = {key: x for each in reversed(classes) for key, x in vars(each).items()}
    for key, member in sorted(members.items()):
        is_property = isinstance(member, property | cached_property)
        if key[0] != "_" and (is_property or inspect.isfunction(member)) and member.__doc__:
            yield f"#### `{name}.{key if is_property else signature(key, member)}`"
            yield markdown(written(member))


def page() -> str:
    names = dict(public(pyvarsel))
    errors = {n: x for n, x in names.items() if inspect.isclass(x) and issubclass(x, Exception)}
    functions = {name: x for name, x in names.items() if inspect.isfunction(x)}
    results = {name: x for name, x in names.items() if name not in errors | functions}
    sections = {
        "Functions": functions,
        "Results": results | dict(returned(list(functions.values()))),
        "Errors and warnings": errors,
        "scikit-learn": dict(public(pyvarsel.sklearn, "sklearn.")),
        "Checks against R": dict(public(r_compat, "r_compat.")),
    }
    contents, parts = ["| Section | Names |", "|---|---|"], []
    for title, members in sections.items():
        links = (f"[`{name}`](#{name.replace('.', '').lower()})" for name in sorted(members))
        contents.append(f"| {title} | {', '.join(links)} |")
        parts += [f"## {title}", *(text for x in sorted(members) for text in entry(x, members[x]))]
    return "\n\n".join(filter(None, [PREFACE, "\n".join(contents), *parts])) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
