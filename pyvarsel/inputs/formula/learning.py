"""Running a variable's code on the data of the fit, and fixing what it learns from that data."""

import ast
from numbers import Real
from typing import Any

import numpy as np

from pyvarsel.inputs.formula.functions import APPLY, LEARN, C, Levels, factor, relevel
from pyvarsel.inputs.formula.transforms import Learnt


def learns(function: Any) -> bool:
    """Ours, or a user's own by patsy's `stateful_transform`."""
    ours = any(function is each for each in LEARN.values())
    return ours or hasattr(function, "__patsy_stateful_transform__")


def learn(
    code: str, names: dict[str, Any], data: dict[str, Any]
) -> tuple[Any, str, dict[str, Any]]:
    """The value of `code`, then the code and the names that give it row by row.

    Knots, centres and summaries such as `x.mean()` become constants.
    """
    calls = _Calls()
    watched = ast.fix_missing_locations(calls.visit(ast.parse(code, mode="eval")))
    value = eval(compile(watched, "<formula>", "eval"), names | data | {"_call": calls.call})
    calls.watching, calls.count = False, 0
    fixed = calls.visit(ast.parse(code, mode="eval"))
    names = names | APPLY | {"C": C} | calls.transforms
    used = {node.id for node in ast.walk(fixed) if isinstance(node, ast.Name)}
    return value, ast.unparse(fixed), {name: names[name] for name in used & names.keys()}


def literal(value: Any) -> ast.expr:
    """Numbers, text and lists of them as code. Anything else is a TypeError."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        return ast.List([literal(item) for item in value], ast.Load())
    if isinstance(value, dict):
        return ast.Dict(list(map(literal, value)), list(map(literal, value.values())))
    if not (value is None or isinstance(value, str | int | float)):
        raise TypeError(f"a {type(value).__name__} is not a plain value")
    return ast.parse(
        ast.unparse(ast.Constant(value)), mode="eval"
    ).body  # so that -1 keeps its brackets


class _Calls(ast.NodeTransformer):
    """A first visit numbers the calls and routes them through `call`. A second replaces them."""

    def __init__(self) -> None:
        self.watching, self.count = True, 0
        self.found: dict[int, Learnt | ast.expr] = {}
        self.transforms: dict[str, Any] = {}

    def call(self, number: int, function: Any, /, *args: Any, **keywords: Any) -> Any:
        if hasattr(function, "__patsy_stateful_transform__"):
            learner = function.__patsy_stateful_transform__()
            learner.memorize_chunk(*args, **keywords)
            learner.memorize_finish()
            self.transforms[f"_transform{number}"] = function = learner.transform
        value = function(*args, **keywords)
        if isinstance(value, Learnt):
            self.found[number] = value
            return APPLY[value.function](
                *args[: value.inputs] or [keywords["x"]], **value.constants
            )
        if isinstance(value, Levels) and function in (C, factor, relevel):
            self.found[number] = Learnt("C", {})  # the variable keeps the levels and contrasts
        elif isinstance(value, Real | np.bool_):
            self.found[number] = literal(value)
        return value

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        number = self.count = self.count + 1
        if self.watching:
            given = [ast.Constant(number), node.func, *node.args]
            return ast.Call(ast.Name("_call", ast.Load()), given, node.keywords)
        if (name := f"_transform{number}") in self.transforms:
            return ast.Call(ast.Name(name, ast.Load()), node.args, node.keywords)
        if not isinstance(found := self.found.get(number, node), Learnt):
            return found
        data = node.args[: found.inputs] or [
            k.value for k in node.keywords if k.arg in ("x", "data")
        ]
        constants = [ast.keyword(key, literal(value)) for key, value in found.constants.items()]
        return ast.Call(ast.Name(found.function, ast.Load()), data, constants)

    def _leave(self, node: ast.expr) -> ast.expr:
        """Code that runs many times has no one value."""
        return node

    visit_Lambda = visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = _leave
