"""The words of a formula: how text splits into tokens, and how names are spelt."""

import difflib
import keyword
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any

from pyvarsel.errors import FormulaError, LimitError

MAX_DEPTH = 50

_LETTER = r"""[^\s`'"()\[\]{}+\-*/:^~,=<>!&|%@#;\\$?]"""
_PACKAGES = "base::|stats::|splines::"
_TOKEN = re.compile(
    rf"""`(?:[^`\\]|\\.)*+` | "(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.)*+'
    | [0-9.]++[eE][-+][0-9]+ | (?:{_PACKAGES})?{_LETTER}+
    | %in% | %/% | %% | \*\* | // | [<>=!]= | \S""",
    re.VERBOSE | re.DOTALL,
)
_WORD = re.compile(_LETTER)
_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9._]*")
_RESERVED = {
    *keyword.kwlist,
    *("function", "repeat", "next", "TRUE", "FALSE", "NULL", "Inf", "NaN", "NA"),
    *("NA_integer_", "NA_real_", "NA_complex_", "NA_character_"),
}
_ESCAPES = {"\\": "\\", "`": "`", "\n": "n", "\r": "r", "\t": "t"}
_ESCAPED = str.maketrans({raw: "\\" + letter for raw, letter in _ESCAPES.items()})
_UNESCAPED = {letter: raw for raw, letter in _ESCAPES.items()}
_SPACED = {"+", "-", "*", "/", "**", "//", "%", "%%", "%/%", "&", "|", "<", ">", "<=", ">=", "=="}
_SPACED |= {"!=", "%in%", "if", "else", "in", "and", "or", "for"}
BRACKETS = {"(": ")", "[": "]", "{": "}"}


def tokenize(text: str) -> list[str]:
    """Split `text` into tokens, having checked that its quotes and brackets pair up."""
    tokens, expected = [], []
    for match in _TOKEN.finditer(text):
        tokens.append(token := match[0])
        if token in BRACKETS:
            expected.append(BRACKETS[token])
            if len(expected) > MAX_DEPTH:
                raise LimitError(f"a formula may nest brackets at most {MAX_DEPTH} deep")
        elif token in "`'\"" or (token in ")]}" and (not expected or expected.pop() != token)):
            raise FormulaError(f"the formula has an unmatched {token} at character {match.end()}")
    if expected:
        raise FormulaError(f"the formula lacks a closing {expected[-1]}")
    return tokens


def nesting(token: str) -> int:
    """By how much `token` changes the depth of brackets."""
    return (token in BRACKETS) - (token in ")]}")


def split(tokens: list[str], separator: str) -> list[list[str]]:
    """The runs of tokens between the separators that stand outside all brackets."""
    runs: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += nesting(token)
        if token == separator and not depth:
            runs.append([])
        else:
            runs[-1].append(token)
    return runs


def is_name(token: str) -> bool:
    return token[0] == "`" or _WORD.match(token) is not None


def untokenize(tokens: Sequence[str]) -> str:
    """Join tokens with the spacing that patsy and R give them: `poly(x, 2)`, `I(-a + b^2)`."""
    pieces, after_value = [], False
    for token in tokens:
        value = is_name(token) or token[0] in "'\""
        if token in _SPACED and after_value:
            pieces.append(f" {token} ")
        elif value and after_value and token[0] != ".":
            pieces.append(f" {token}")
        else:
            pieces.append(", " if token == "," else token)
        after_value = token not in _SPACED and (value or nesting(token) < 0)
    return "".join(pieces)


def backticked(name: str) -> str:
    return f"`{name.translate(_ESCAPED)}`"


def quote(name: str) -> str:
    """`name` as this package and R both read it, in any locale."""
    return name if _PLAIN.fullmatch(name) and name not in _RESERVED else backticked(name)


def unquote(token: str) -> str:
    if token[0] != "`":
        return token
    return re.sub(r"\\(.)", lambda match: _UNESCAPED.get(match[1], match[0]), token[1:-1])


def without_q(tokens: list[str]) -> list[str]:
    """Turn patsy's Q("a b") into `a b`."""
    tokens = list(tokens)
    for i in reversed(range(len(tokens) - 3)):
        if (
            tokens[i : i + 4 : 3] == ["Q", ")"]
            and tokens[i + 1] == "("
            and tokens[i + 2][0] in "'\""
        ):
            text = re.sub(r"""\\(["'])""", r"\1", tokens[i + 2][1:-1]).replace("`", "\\`")
            tokens[i : i + 4] = [f"`{text}`"]
    return tokens


def lone_name(tokens: list[str]) -> str | None:
    """The name, if the tokens are no more than one."""
    tokens = without_q(tokens)
    return unquote(tokens[0]) if len(tokens) == 1 and is_name(tokens[0]) else None


def nearest(name: str, names: Iterable[str], cutoff: float = 0.5) -> str | None:
    """The likeliest intended name, case aside."""
    folded = {other[:60].casefold(): other for other in islice(names, 50_000)}
    close = difflib.get_close_matches(name[:60].casefold(), folded, 1, cutoff)
    return folded[close[0]] if close else None


def suggestion(name: str, names: Sequence[str]) -> str:
    """The end of a message about an unknown name."""
    if (close := nearest(name, names)) is not None:
        return f"did you mean {close!r}?"
    return f"there are {listing(names)}" if len(names) else "there are none"


def unknown_column(name: str, names: Sequence[str]) -> FormulaError:
    message = f"the data has no column {name!r}; {suggestion(name, names)}"
    if any(other.startswith(name) and quote(other) != other for other in islice(names, 50_000)):
        message += " (in a formula, an unusual name goes in `backticks`)"
    return FormulaError(message)


def listing(names: Sequence[object], most: int = 6, spell: Callable[[Any], str] = repr) -> str:
    shown = ", ".join(map(spell, islice(names, most)))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
