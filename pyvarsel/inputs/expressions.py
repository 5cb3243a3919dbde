"""A variable that must be computed, such as log(x): translated for patsy, which evaluates it.

Columns reach the code under numbered stand-ins, so that no column name is ever evaluated.
"""

import ast
import builtins
import copyreg
import io
import pickle
import re
import sys
import warnings
from collections import ChainMap
from collections.abc import Sized
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
from patsy import EvalEnvironment, EvalFactor, PatsyError
from patsy.util import no_pickling

from pyvarsel.design.arrays import Mask
from pyvarsel.errors import DataError, FormulaError, InputError, LimitError
from pyvarsel.inputs import syntax
from pyvarsel.inputs.columns import Factor, Reading, as_factor, as_numbers, read, relevelled
from pyvarsel.inputs.functions import FUNCTIONS, SAME_IN_NUMPY
from pyvarsel.inputs.tables import Table, as_array

MAX_TOKENS = 400

_TO_PYTHON = {"^": "**", "%%": "%", "%/%": "//", "TRUE": "True", "FALSE": "False"}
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
_HANDLES_MISSING = re.compile(r"fillna|isna|notna|isnull|notnull|nan_to_num")


class Expression:
    def __init__(self, tokens: list[str], table: Table) -> None:
        if len(tokens) > MAX_TOKENS:
            raise LimitError(
                f"one variable in a formula may have at most {MAX_TOKENS} names, numbers and "
                "signs; compute it as a column first"
            )
        self.name = self.written = syntax.untokenize(tokens)
        self.columns: list[str] = []
        self.numeric: dict[str, bool] = {}
        code, self.spelling = self._translate(tokens, table)
        try:
            with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
                tree = ast.parse(code, mode="eval")
            self.factor = EvalFactor(ast.unparse(_with_real_powers(tree)))
        except (SyntaxError, ValueError, PatsyError) as error:
            raise FormulaError(
                f"cannot read {self.name!r}; join terms with +, and put an unusual column name "
                "in `backticks`"
            ) from error
        except RecursionError as error:
            raise LimitError(f"{self.name!r} is nested too deeply; compute it first") from error
        self.namespace = _outside_names(tree, table)
        if not self.columns:
            raise FormulaError(f"{self.name!r} uses no column of the data")
        self.state: dict[str, Any] = {}

    def _translate(self, tokens: list[str], table: Table) -> tuple[str, str]:
        """Python code with stand-ins for the columns, and the spelling that R reads too."""
        tokens = syntax.without_q(tokens)
        code, spelling = [], []
        for token, following in zip(tokens, [*tokens[1:], ""], strict=True):
            name, attributes = _column_in(token, following, table)
            if name is None:
                code.append(_TO_PYTHON.get(token, token))
                spelling.append(_TO_R.get(token, token))
                continue
            if name not in self.columns:
                self.columns.append(name)
            code.append(f"_column{self.columns.index(name)}{attributes}")
            spelling.append(syntax.quote(name) + attributes)
        if "#" in code:
            raise FormulaError(f"{self.name!r} has a #; put such a column name in `backticks`")
        spelt = syntax.untokenize(spelling)
        for pattern, replacement in _CALLS_IN_R.items():
            if match := re.fullmatch(pattern, spelt):
                spelt = match.expand(replacement)
        # R binds a bare comparison more loosely than +, so it needs brackets there.
        if len(tokens) > 1 and tokens[1] != "(":
            spelt = f"I({spelt})"
        return " ".join(code), spelt

    def learn(self, table: Table, rows: Mask) -> Reading:
        """Evaluate on the data of the fit. Knots, means and the like come from `rows` alone."""
        self.state = {}
        return self._evaluate(table, rows)

    def __call__(self, table: Table, is_factor: bool) -> Reading:
        return self._evaluate(table, np.ones(table.n, bool), is_factor)

    def _evaluate(self, table: Table, rows: Mask, is_factor: bool = False) -> Reading:
        data, refusal = self._inputs(table)
        if not _HANDLES_MISSING.search(self.factor.code):  # or NaN > 0 would count as False
            rows = rows & ~np.any([column.isna() for column in data.values()], axis=0)
        try:
            learning = not self.state
            if learning:
                self.factor.memorize_passes_needed(self.state, EvalEnvironment([self.namespace]))
            seen = rows if self.state["transforms"] else np.ones(table.n, bool)
            if not (rows.any() or learning):
                return np.full(table.n, np.nan)
            data = {key: column[seen] for key, column in data.items()}
            with np.errstate(all="ignore"):
                for stage in range(len(self.state["pass_bins"]) if learning else 0):
                    self.factor.memorize_chunk(self.state, stage, data)
                    self.factor.memorize_finish(self.state, stage)
                result = self.factor.eval(self.state, data)
            reading = self._read(result, table, int(seen.sum()), is_factor)
        except InputError:
            raise
        except Exception as error:
            cause = re.sub(
                r"_column(\d+)", lambda m: self._column(m), str(error.__cause__ or error)
            )
            raise refusal or FormulaError(f"cannot evaluate {self.name!r}: {cause}") from error
        values = reading.codes if isinstance(reading, Factor) else reading
        full = np.full((table.n, *values.shape[1:]), -1 if isinstance(reading, Factor) else np.nan)
        full[rows] = values[rows[seen]]
        return reading._replace(codes=full) if isinstance(reading, Factor) else full

    def _column(self, stand_in: re.Match[str]) -> str:
        number = int(stand_in[1])
        return self.columns[number] if number < len(self.columns) else stand_in[0]

    def _inputs(self, table: Table) -> tuple[dict[str, pd.Series], DataError | None]:
        """Each column as a Series. One that is refused alone may still serve, as in factor(x)."""
        data, refusal = {}, None
        for i, name in enumerate(self.columns):
            values = table.column(table.position(name))
            if name not in self.numeric:
                try:
                    self.numeric[name] = not isinstance(table.read(name), Factor)
                except DataError as error:
                    self.numeric[name], refusal = False, error
            if self.numeric[name]:
                values = as_numbers(table.read(name), name)
            data[f"_column{i}"] = pd.Series(values).reset_index(drop=True)
        return data, refusal

    def _read(self, result: Any, table: Table, n: int, is_factor: bool) -> Reading:
        boxed = hasattr(result, "contrast") and not isinstance(result, pd.Series | pd.DataFrame)
        values = result.data if boxed else result
        if not isinstance(values, pd.Series | pd.Categorical):
            values = as_array(values)
        if values.ndim == 2 and values.shape[1] == 1:
            values = values[:, 0]
        if values.ndim not in (1, 2) or len(values) != n or (values.size == 0 and n):
            raise FormulaError(f"{self.name!r} does not give a value for each row")
        if values.ndim == 2:
            return values.astype(float)
        if not (boxed or is_factor):
            return read(values, self.name)
        factor = as_factor(values, self.name)
        if not boxed:
            return factor
        kinds = {table.column(table.position(name)).dtype.kind for name in self.columns}
        if "f" not in kinds:  # levels that came as integers are labelled so
            whole = [int(x) if isinstance(x, float) and x % 1 == 0 else x for x in factor.levels]
            factor = factor._replace(levels=whole)
        if result.levels is not None:
            factor = relevelled(factor, list(result.levels), self.name, "is not among `levels`")
        return factor._replace(contrast=result.contrast)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (_dumps(vars(self)),)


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


def _with_real_powers(tree: ast.AST) -> ast.AST:
    """As in R, 9^9^9 overflows; in Python's integers it would be worked out to the last digit."""
    for node in ast.walk(tree):
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow):
            for part in ast.walk(node.right):
                if isinstance(part, ast.Constant) and type(part.value) is int:
                    part.value = float(str(part.value))
    return tree


def _outside_names(tree: ast.AST, table: Table) -> dict[str, Any]:
    """What the code takes from outside the data: functions, modules and settings, never data.

    A setting is a later or keyword argument, as `k` is in poly(x, k), that is neither as long as
    a column nor named nearly like one.
    """
    scope = ChainMap[str, Any](FUNCTIONS, *_callers_scopes(), {"np": np}, vars(builtins))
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


def _callers_scopes() -> list[dict[str, Any]]:
    frame = sys._getframe()
    while frame.f_back and str(frame.f_globals.get("__name__")).startswith(
        ("pyvarsel.", "r_compat")
    ):
        frame = frame.f_back
    return [frame.f_locals, frame.f_globals]


def _dumps(state: dict[str, Any]) -> bytes:
    """Pickle the caller's lambdas and modules, and patsy's objects, which are plain but decline."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            if getattr(type(value), "__getstate__", None) is no_pickling:
                return copyreg.__newobj__, (type(value),), vars(value)  # type: ignore[attr-defined]
            return super().reducer_override(value)

    Pickler(buffer := io.BytesIO()).dump(state)
    return buffer.getvalue()


def _restore(state: bytes) -> Expression:
    expression = Expression.__new__(Expression)
    vars(expression).update(pickle.loads(state))
    return expression
