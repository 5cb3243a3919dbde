"""A variable that must be computed, such as log(x): evaluated by patsy, for old data and new."""

import copyreg
import io
import pickle
import re
from typing import Any

import numpy as np
import pandas as pd
from patsy import EvalEnvironment, EvalFactor
from patsy.util import no_pickling

from pyvarsel.arrays import Mask
from pyvarsel.errors import DataError, FormulaError, InputError
from pyvarsel.inputs.formula.translation import translate
from pyvarsel.inputs.syntax import untokenize
from pyvarsel.inputs.tables.columns import Factor, Reading, as_factor, as_numbers, read, relevelled
from pyvarsel.inputs.tables.table import Table, as_array

_HANDLES_MISSING = re.compile(r"fillna|isna|notna|isnull|notnull|nan_to_num")


class Expression:
    def __init__(self, tokens: list[str], table: Table) -> None:
        self.name = self.written = untokenize(tokens)
        code, self.spelling, self.columns, self.namespace = translate(tokens, table)
        self.factor = EvalFactor(code)
        self.numeric: dict[str, bool] = {}  # how each column was read for the fit
        self.state: dict[str, Any] = {}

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
            cause = re.sub(r"_column(\d+)", self._column, str(error.__cause__ or error))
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
