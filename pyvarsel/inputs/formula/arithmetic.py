"""The code that a saved model may hold: arithmetic on columns, and known row-wise functions.

A saved file is data, so this code is interpreted here and never handed to Python.
"""

import ast
import operator
from collections.abc import Callable, Mapping
from functools import reduce
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from pyvarsel.inputs.formula import from_r
from pyvarsel.inputs.formula.functions import ROW_WISE
from pyvarsel.inputs.formula.learning import literal

Evaluator = Callable[[Mapping[str, Any]], Any]

KNOWN: dict[str, Any] = {
    **{f"np.{n}": f for n, f in vars(np).items() if isinstance(f, np.ufunc) and not f.signature},
    **{f"np.{name}": getattr(np, name) for name in ("clip", "round", "nan_to_num", "isin")},
    **{f"pd.{name}": getattr(pd, name) for name in ("isna", "notna")},
    **ROW_WISE,
    **from_r.ROW_WISE,
    "_array": lambda values: np.asarray(values),
}
METHODS = {"abs", "between", "clip", "fillna", "isin", "isna", "isnull", "notna", "notnull"}
METHODS |= {"round", "where", "mask", "map", "eq", "ne", "lt", "le", "gt", "ge"}
TYPES = {"float": float, "int": int, "bool": bool, "str": str}

_NUMERIC = {ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv"}
_NUMERIC |= {ast.Mod: "mod", ast.Pow: "pow"}
_OPERATORS: dict[type, str] = {
    ast.Add: "add",
    ast.BitAnd: "and_",
    ast.BitOr: "or_",
    ast.USub: "neg",
    ast.UAdd: "pos",
    ast.Invert: "invert",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
}


class NotArithmetic(ValueError):
    """Its text is the piece of code that is not allowed."""


def portable(code: str, names: Mapping[str, Any]) -> tuple[str, list[str]]:
    """`code` with settings written out and known functions under their own names.

    Also the names of the other functions that it calls.
    """
    rewriter = _Portable(names)
    code = ast.unparse(rewriter.visit(ast.parse(code, mode="eval")))
    interpret(code, dict.fromkeys(rewriter.own))
    return code, sorted(rewriter.own)


def interpret(code: str, own: Mapping[str, Any]) -> Evaluator:
    """A function of the columns `_column0`, `_column1`, ... It may also call those in `own`."""
    functions = {**KNOWN, **own}
    others = {name for name, function in functions.items() if not isinstance(function, np.ufunc)}

    def apply(function: Any, args: list[ast.expr], keywords: list[ast.keyword]) -> Evaluator:
        if any(k.arg is None for k in keywords):
            raise NotArithmetic("**")
        given, named = list(map(build, args)), {str(k.arg): build(k.value) for k in keywords}
        return lambda d: function(*(x(d) for x in given), **{k: x(d) for k, x in named.items()})

    def build(node: ast.expr | None) -> Evaluator:
        match node:
            case ast.Constant(None | str() | int() | float() as value):
                return lambda _: value
            case ast.Name(name) if name.startswith("_column"):
                return lambda data: data[name].copy()
            case ast.List(items) | ast.Tuple(items):
                return apply(lambda *values: list(values), items, [])
            case ast.Dict(keys, items):
                pairs = [(build(key), build(item)) for key, item in zip(keys, items, strict=True)]
                return lambda data: {key(data): item(data) for key, item in pairs}
            case ast.BinOp(left, op, right) if type(op) in _NUMERIC:
                numeric = getattr(operator, _NUMERIC[type(op)])
                return apply(lambda a, b: numeric(_float(a), _float(b)), [left, right], [])
            case ast.BinOp(a, op, b) | ast.Compare(a, [op], [b]) if type(op) in _OPERATORS:
                return apply(getattr(operator, _OPERATORS[type(op)]), [a, b], [])
            case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
                return apply(getattr(operator, _OPERATORS[type(sign)]), [operand], [])
            case ast.Call(function, args, []) if isinstance(
                ufunc := functions.get(ast.unparse(function)), np.ufunc
            ):
                return apply(lambda *values: ufunc(*map(_float, values)), args, [])
            case ast.Call(function, args, keywords) if ast.unparse(function) in others:
                return apply(functions[ast.unparse(function)], args, keywords)
            case ast.Call(ast.Attribute(x, "astype"), [ast.Name(to) | ast.Constant(to)], []) if (
                to in TYPES
            ):
                return apply(lambda values: values.astype(TYPES[str(to)]), [x], [])
            case ast.Call(ast.Attribute(x, method), args, keywords) if method in METHODS:
                return apply(getattr(pd.Series, method), [x, *args], keywords)
        piece = node.func if isinstance(node, ast.Call) else node
        raise NotArithmetic(ast.unparse(piece) if piece else "**")

    return build(ast.parse(code, mode="eval").body)


def _float(x: Any) -> Any:
    """So that no product repeats a list or a text, and no power of whole numbers runs for ever."""
    if getattr(getattr(x, "dtype", None), "kind", "") in ("b", "M", "m"):
        return x
    return x.astype(float) if isinstance(x, pd.Series) else np.asarray(x, dtype=float)[()]


class _Portable(ast.NodeTransformer):
    def __init__(self, names: Mapping[str, Any]) -> None:
        self.names, self.own = names, set[str]()

    def visit_Name(self, node: ast.Name | ast.Attribute) -> ast.AST:
        first, *rest = (text := ast.unparse(node)).split(".")
        if first not in self.names or (rest and not isinstance(self.names[first], ModuleType)):
            return self.generic_visit(node)
        value = reduce(lambda x, name: getattr(x, name, None), rest, self.names[first])
        if first.startswith("_transform"):
            raise NotArithmetic("a stateful transform of your own")
        if value is TYPES.get(text, self):
            return node
        if callable(value):
            value = np.round if value is round else value
            name = next((name for name, known in KNOWN.items() if known is value), None)
            self.own |= {text} if name is None else set()
            return ast.parse(name or text, mode="eval").body
        try:
            if isinstance(value, np.ndarray):
                return ast.Call(ast.Name("_array", ast.Load()), [literal(value)], [])
            return literal(value)
        except TypeError:
            raise NotArithmetic(text) from None

    visit_Attribute = visit_Name
