"""R's operators that Python lacks or binds otherwise: `1:3`, `%in%`, `%%` and `%/%`."""

from pyvarsel.inputs.syntax import is_name, nesting

_SPECIAL = {"%%": ("(", "%"), "%/%": ("(", "//"), "%in%": ("_in(", ",")}
_WORDS = {"if", "else", "and", "or", "not", "in", "for"}


def bound_as_in_r(code: list[str]) -> list[str]:
    """Python's tokens, in which each of those operators has brackets around its operands."""
    code = _with_sequences(code)
    while (at := next((i for i, token in enumerate(code) if token in _SPECIAL), None)) is not None:
        first, last = _reach(code, at, -1), _reach(code, at, 1)
        opening, sign = _SPECIAL[code[at]]
        inside = [*code[first:at], sign, *code[at + 1 : last + 1]]
        code[first : last + 1] = [*opening.partition("(")[:2], *inside, ")"]
        code = list(filter(None, code))
    return code


def _with_sequences(code: list[str]) -> list[str]:
    """Within square or curly brackets, a colon keeps Python's meaning."""
    code, depth = list(code), 0
    for i in range(len(code) - 2, 0, -1):
        depth += (code[i + 1] in ("]", "}")) - (code[i + 1] in ("[", "{"))
        if code[i] == ":" and not depth and code[i - 1].isdigit() and code[i + 1].isdigit():
            first = i - 2 if i > 1 and _is_sign(code, i - 2) else i - 1
            code[first : i + 2] = ["_sequence", "(", *code[first:i], ",", code[i + 1], ")"]
    return code


def _reach(code: list[str], at: int, step: int) -> int:
    """The far end of the operand on one side. Only powers and signs bind more tightly."""
    depth = 0
    while 0 <= (i := at + step) < len(code):
        inner = nesting(code[i]) * step
        if not depth and inner <= 0 and not _in_operand(code, i):
            break
        depth, at = depth + inner, i
    return at


def _in_operand(code: list[str], i: int) -> bool:
    return _is_value(code[i]) or code[i] == "**" or _is_sign(code, i)


def _is_value(token: str) -> bool:
    return token not in _WORDS and (is_name(token) or token[0] in "'\"")


def _is_sign(code: list[str], i: int) -> bool:
    return code[i] in ("+", "-") and not (
        i and (_is_value(code[i - 1]) or nesting(code[i - 1]) < 0)
    )
