"""A variable's tokens, as Python code with R's meaning and as a spelling that R reads.

Columns reach the code under numbered stand-ins, so that no column name is ever evaluated.
"""

import ast
import builtins
import re
import warnings
from collections import ChainMap
from collections.abc import Sized
from functools import reduce
from itertools import accumulate
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyvarsel.errors import FormulaError, LimitError, caller
from pyvarsel.inputs import syntax
from pyvarsel.inputs.formula.functions import FUNCTIONS, OTHERWISE, SAME_IN_NUMPY
from pyvarsel.inputs.formula.operators import bound_as_in_r
from pyvarsel.inputs.tables.table import Table

MAX_TOKENS = 400

_TO_PYTHON = {"^": "**", "TRUE": "True", "FALSE": "False", "Inf": "1e999", "NA": "np.nan"}
_TO_PYTHON |= {name: name.replace(".", "_") for name in ("is.na", "as.factor", "as.numeric")}
_TO_PYTHON |= {"&": "and", "|": "or", "!": "not"}  # which bind as loosely as R's do
_TO_R = {"**": "^", "%": "%%", "//": "%/%", "True": "TRUE", "False": "FALSE"}
_TO_R |= {f"{module}.{name}": name for module in ("np", "numpy") for name in SAME_IN_NUMPY}
_TO_R |= {"np.where": "ifelse", "np.minimum": "pmin", "np.maximum": "pmax"}
_COLUMN = r"(`(?:[^`\\]|\\.)*`|[\w.]+)"
_CALLS_IN_R = {
    rf"C\({_COLUMN}\)": r"factor(\1)",
    rf"""C\({_COLUMN}, Treatment\((?:reference=)?("[^"]*"|'[^']*')\)\)""": (
        r"relevel(factor(\1), \2)"
    ),
    rf"center\({_COLUMN}\)": r"scale(\1, scale=FALSE)",
}


class Translation(NamedTuple):
    code: str  # in which _column0 stands for columns[0]
    spelling: str
    columns: list[str]
    namespace: dict[str, Any]


def translate(tokens: list[str], table: Table) -> Translation:
    if len(tokens) > MAX_TOKENS:
        raise LimitError(
            f"one variable in a formula may have at most {MAX_TOKENS} names, numbers and signs; "
            "compute it as a column first"
        )
    name = syntax.untokenize(tokens)
    code, spelling, columns = _substitute(syntax.without_q(tokens), table)
    unreadable = FormulaError(
        f"cannot read {name!r}; join terms with +, and put an unusual column name in `backticks`"
    )
    if "#" in tokens:  # Python would drop the rest as a comment
        raise unreadable
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code, mode="eval")
        code = ast.unparse(tree := _AsInR().visit(tree))
    except (SyntaxError, ValueError) as error:
        raise unreadable from error
    except (RecursionError, MemoryError) as error:
        raise LimitError(f"{name!r} is nested too deeply; compute it as a column first") from error
    namespace = _outside_names(tree, table)
    if not columns:
        raise FormulaError(f"{name!r} uses no column of the data")
    return Translation(code, spelling, columns, namespace)


def _substitute(tokens: list[str], table: Table) -> tuple[str, str, list[str]]:
    code, spelling = [], []
    columns: dict[str, int] = {}
    for token, following in zip(tokens, [*tokens[1:], ""], strict=True):
        name, attributes = _column_in(token, following, table)
        if name is None:
            bare = token.rpartition("::")[2] if syntax.is_name(token) else token
            code.append(bare.replace(".", "_") if following == "=" else _TO_PYTHON.get(bare, bare))
            spelling.append(_TO_R.get(token, token))
        else:
            code.append(f"_column{columns.setdefault(name, len(columns))}{attributes}")
            spell = syntax.backticked if following.startswith(".") else syntax.quote  # not x.T
            spelling.append(spell(name) + attributes)
    spelt = syntax.untokenize(spelling)
    for pattern, replacement in _CALLS_IN_R.items():
        if match := re.fullmatch(pattern, spelt):
            spelt = match.expand(replacement)
    spelt = spelt if _is_call(tokens) else f"I({spelt})"
    return " ".join(bound_as_in_r(code)), spelt, list(columns)


def _is_call(tokens: list[str]) -> bool:
    """Anything else needs I() in R, which binds a comparison more loosely than a formula's +."""
    depths = list(accumulate(map(syntax.nesting, tokens)))
    return syntax.is_name(tokens[0]) and all(depths[1:-1]) and tokens[-1] == ")"


def _column_in(token: str, following: str, table: Table) -> tuple[str | None, str]:
    """The column that `token` starts with, if any, and what follows it, as in x.mean."""
    if token[0] == "`":
        return table.names[table.position(syntax.unquote(token))], ""
    if not syntax.is_name(token) or following == "=" or re.match(r"\.?\d", token):
        return None, ""
    name = token.rpartition(".")[0] if following == "(" else token
    while name and table.positions.get(name) is None:
        name = name.rpartition(".")[0]
    attributes = token[len(name) :]
    if not name or (attributes and not hasattr(pd.Series, attributes.split(".")[1])):
        return None, ""
    return name, attributes


class _AsInR(ast.NodeTransformer):
    """Logic works row by row, TRUE + TRUE is 2, and 9^9^9 overflows at once."""

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        operator = ast.BitAnd() if isinstance(node.op, ast.And) else ast.BitOr()
        return reduce(lambda a, b: ast.BinOp(a, operator, b), map(self.visit, node.values))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        if isinstance(node.op, ast.Not | ast.Invert):
            return ast.UnaryOp(ast.Invert(), self.visit(node.operand))
        return ast.UnaryOp(node.op, self._number(node.operand))

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        for part in ast.walk(node.right) if isinstance(node.op, ast.Pow) else ():
            if isinstance(part, ast.Constant) and type(part.value) is int:
                part.value = float(str(part.value))
        return ast.BinOp(self._number(node.left), node.op, self._number(node.right))

    def _number(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.BinOp | ast.Constant):
            return self.visit(node)
        return ast.Call(ast.Name("_counted", ast.Load()), [self.visit(node)], [])


def _outside_names(tree: ast.AST, table: Table) -> dict[str, Any]:
    """What the code takes from outside the data: functions, modules and settings, never data.

    A setting is a later or keyword argument, as `k` is in poly(x, k), that is neither as long as
    a column nor named nearly like one.
    """
    user = caller()[0]
    scope = ChainMap[str, Any](FUNCTIONS, user.f_locals, user.f_globals, {"np": np}, vars(builtins))
    nodes = list(ast.walk(tree))
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    methods = {call.func.value for call in calls if isinstance(call.func, ast.Attribute)}
    later = [part for call in calls for part in (*call.args[1:], *call.keywords)]
    settings = {node for part in later for node in ast.walk(part)}
    called = {call.func for call in calls}
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {node.arg for node in nodes if isinstance(node, ast.arg)}
    bound |= {node.id for node in names if isinstance(node.ctx, ast.Store)}
    found = {}
    for node in names:
        if node.id in bound or re.fullmatch(r"_column\d+", node.id):
            continue
        value = scope.get(node.id)
        if node in called and not callable(value) and node.id in OTHERWISE:
            found[node.id] = OTHERWISE[node.id]
            continue
        if node in called and not callable(value):
            raise FormulaError(f"the formula calls {node.id!r}, which is not a known function")
        is_tool = isinstance(value, ModuleType) or node in called or value is FUNCTIONS.get(node.id)
        may_be_setting = callable(value) or node in settings or node in methods
        if node.id not in scope or not (
            (is_tool and value is not None)
            or (may_be_setting and not _like_a_column(node.id, value, table))
        ):
            raise syntax.unknown_column(node.id, table.names)
        found[node.id] = value
    return found


def _like_a_column(name: str, value: Any, table: Table) -> bool:
    sized = isinstance(value, Sized) and not isinstance(value, type) and np.iterable(value)
    return (sized and len(value) == table.n) or syntax.nearest(name, table.names, 0.75) is not None
