"""The one builder of reports: blocks that each have a text and an HTML form, with names escaped."""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterable
from html import escape

import pandas as pd

from pyvarsel.results import text
from pyvarsel.results.text import cell, is_text, visible

Block = tuple[str, str]

# Without these classes a notebook would typeset a name such as $x$ as mathematics.
_NO_MATHS = "tex2jax_ignore mathjax_ignore"


class Report(str):
    """Text that shows as itself at a prompt, and as tables in a notebook."""

    markup: str

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self.markup


class Reported(ABC):
    """A result that shows as its summary."""

    @abstractmethod
    def summary(self) -> Report: ...

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().markup


def report(*blocks: Block | None, gap: str = "\n\n") -> Report:
    shown = [block for block in blocks if block and block[0]]
    whole = Report(gap.join(words for words, _ in shown))
    whole.markup = f'<div class="{_NO_MATHS}">{"".join(markup for _, markup in shown)}</div>'
    return whole


def lines(*sentences: str) -> Block:
    shown = list(map(visible, sentences))
    return "\n".join(shown), "".join(f"<p>{escape(line)}</p>" for line in shown)


def notes(sentences: Iterable[str]) -> Block:
    wrapper = textwrap.TextWrapper(88, "- ", "  ", break_long_words=False, break_on_hyphens=False)
    shown = list(map(visible, sentences))
    return "\n".join(["Notes", *map(wrapper.fill, shown)]), lines(*shown)[1]


def verbatim(passage: str) -> Block:
    shown = "\n".join(map(visible, passage.rstrip().split("\n")))
    return shown, f"<pre>{escape(shown)}</pre>"


def table(frame: pd.DataFrame, title: str = "") -> Block:
    """The columns of `frame`, without its index."""
    sides = ["left" if is_text(column) else "right" for _, column in frame.items()]

    def row(tag: str, values: Iterable[object]) -> str:
        cells = (
            f'<{tag} style="text-align:{side}">{escape(cell(value))}</{tag}>'
            for side, value in zip(sides, values, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    body = "".join(row("td", values) for values in frame.itertuples(index=False, name=None))
    grid = f"<table><thead>{row('th', frame.columns)}</thead><tbody>{body}</tbody></table>"
    if not (title := visible(title)):
        return text.table(frame), grid
    return f"{title}\n{text.table(frame)}", f"<p><strong>{escape(title)}</strong></p>{grid}"
