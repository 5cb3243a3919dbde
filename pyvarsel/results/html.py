"""Tables as HTML for notebooks. Every name and note is escaped."""

from collections.abc import Iterable
from html import escape

import pandas as pd

from pyvarsel.results.text import cell, is_text, visible

# Without these classes a notebook would typeset a name such as $x$ as mathematics.
_NO_MATHS = "tex2jax_ignore mathjax_ignore"


def table(frame: pd.DataFrame, caption: str = "", notes: Iterable[str] = ()) -> str:
    """`frame` between a caption and notes. Its index is shown unless it only counts the rows."""
    if not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(names=str(frame.index.name or ""), allow_duplicates=True)
    sides = ["left" if is_text(column) else "right" for _, column in frame.items()]

    def row(tag: str, values: Iterable[object]) -> str:
        cells = (
            f'<{tag} style="text-align:{side}">{escape(cell(value))}</{tag}>'
            for side, value in zip(sides, values, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    title = f"<p><strong>{escape(visible(caption))}</strong></p>" if caption else ""
    body = "".join(row("td", values) for values in frame.itertuples(index=False, name=None))
    grid = f"<table><thead>{row('th', frame.columns)}</thead><tbody>{body}</tbody></table>"
    return f'<div class="{_NO_MATHS}">{title}{grid}{paragraphs(notes)}</div>'


def paragraphs(lines: Iterable[str]) -> str:
    return "".join(f'<p class="{_NO_MATHS}">{escape(visible(line))}</p>' for line in lines)


def preformatted(text: str) -> str:
    return f"<pre>{escape(text)}</pre>"
