"""A variable that must be computed, such as log(x), for old data and new."""

import pickle
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from pyvarsel.arrays import Mask
from pyvarsel.errors import DataError, FormulaError, InputError
from pyvarsel.inputs.formula import arithmetic
from pyvarsel.inputs.formula.learning import learn, learns
from pyvarsel.inputs.formula.translation import translate
from pyvarsel.inputs.syntax import untokenize
from pyvarsel.inputs.tables.columns import Factor, Reading, as_factor, as_numbers, read, relevelled
from pyvarsel.inputs.tables.dates import holds_dates
from pyvarsel.inputs.tables.table import Table, as_array

_HANDLES_MISSING = re.compile(r"fillna|is_?na|notna|isnull|notnull|nan_to_num")


@dataclass(eq=False)
class Expression:
    name: str
    spelling: str
    columns: list[str]  # `_column0` in the code stands for the first
    code: str
    names: dict[str, Any]  # what the code takes from outside the data
    numeric: dict[str, bool] = field(default_factory=dict)  # how each column was read for the fit
    fitted: tuple[str, dict[str, Any]] | None = None  # code and names, once they have learnt
    row_wise: bool = True  # whether a row's value is free of the other rows

    @classmethod
    def of(cls, tokens: list[str], table: Table) -> Self:
        code, spelling, columns, names = translate(tokens, table)
        return cls(untokenize(tokens), spelling, columns, code, names)

    @property
    def written(self) -> str:
        return self.name

    def learn(self, table: Table, rows: Mask) -> Reading:
        """Evaluate on the data of the fit. As in R, knots and means also use dropped rows."""
        self.fitted = None
        return self._evaluate(table, rows, learning=True)

    def __call__(self, table: Table, is_factor: bool) -> Reading:
        self._require_row_wise()
        return self._evaluate(table, np.ones(table.n, bool), is_factor)

    def stored(self) -> dict[str, Any]:
        """Plain data, from which `StoredExpression` gives the same values."""
        self._require_row_wise()
        try:
            code, own = arithmetic.portable(*self.fitted or (self.code, self.names))
        except arithmetic.NotArithmetic as error:
            raise FormulaError(
                f"{self.name!r} cannot be saved, since {self._named(str(error))} is neither "
                "arithmetic nor a named function; compute it as a column first"
            ) from None
        return self._described() | {"code": code, "functions": own}

    def _described(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("name", "spelling", "columns", "numeric")}

    def _require_row_wise(self) -> None:
        if not self.row_wise:
            raise FormulaError(
                f"a row's value of {self.name!r} depends on the other rows, so it has none for "
                "new rows; compute it as a column first"
            )

    def _run(self, data: dict[str, Any]) -> Any:
        code, names = self.fitted or (self.code, self.names)
        return eval(code, names | data)

    def _evaluate(
        self, table: Table, rows: Mask, is_factor: bool = False, learning: bool = False
    ) -> Reading:
        data, refusal = self._inputs(table)
        known = self._known(data)
        rows = rows & known
        if not (rows.any() or learning):
            return np.full(table.n, np.nan)
        whole = learning and not any(map(learns, self.names.values()))
        seen = np.ones(table.n, bool) if whole else known
        data = {key: column[seen] for key, column in data.items()}
        try:
            with np.errstate(all="ignore"):
                result = self._learn(data) if learning else self._run(data)
            reading = self._read(result, table, int(seen.sum()), is_factor)
        except InputError:
            raise
        except Exception as error:
            cause = self._named(str(error.__cause__ or error))
            raise refusal or FormulaError(f"cannot evaluate {self.name!r}: {cause}") from error
        values = reading.codes if isinstance(reading, Factor) else reading
        full = np.full((table.n, *values.shape[1:]), -1 if isinstance(reading, Factor) else np.nan)
        full[rows] = values[rows[seen]]
        return reading._replace(codes=full) if isinstance(reading, Factor) else full

    def _known(self, data: dict[str, pd.Series]) -> Mask:
        """The rows that have the values that the code needs, or NaN > 0 would count as False."""
        tested = re.findall(r"\b_in\((_column\d+),", self.code)  # NA %in% anything is FALSE
        handled = data if _HANDLES_MISSING.search(self.code) else tested
        return ~np.any([column.isna() & (key not in handled) for key, column in data.items()], 0)

    def _learn(self, data: dict[str, Any]) -> Any:
        result, code, names = learn(self.code, self.names, data)
        self.fitted, self.row_wise = (code, names), True
        with suppress(arithmetic.NotArithmetic):
            if not arithmetic.portable(code, names)[1]:
                return result
        # Other code may look along the column, as a rank does. Then its halves give other values.
        self.row_wise, whole = False, np.asarray(_unboxed(result))
        with suppress(Exception):
            for half in (slice(0, None, 2), slice(1, None, 2)):
                part = self._run({key: column.iloc[half] for key, column in data.items()})
                pd.testing.assert_frame_equal(
                    pd.DataFrame(np.asarray(_unboxed(part))),
                    pd.DataFrame(whole[half]),
                    check_dtype=False,
                    rtol=1e-9,
                    atol=0,
                )
            self.row_wise = True
        return result

    def _named(self, text: str) -> str:
        names = {f"_column{i}": name for i, name in enumerate(self.columns)}
        return re.sub(r"_column\d+", lambda match: names.get(match[0], match[0]), text)

    def _inputs(self, table: Table) -> tuple[dict[str, pd.Series], DataError | None]:
        """Each column as a Series. One that is refused alone may still serve, as in factor(x)."""
        data, refusal = {}, None
        for i, name in enumerate(self.columns):
            values = table.column(table.position(name))
            if name not in self.numeric:
                try:
                    is_factor = isinstance(table.read(name), Factor)
                    self.numeric[name] = not (is_factor or holds_dates(values))
                except DataError as error:
                    self.numeric[name], refusal = False, error
            if self.numeric[name]:
                values = as_numbers(table.read(name), name)
            data[f"_column{i}"] = pd.Series(values).reset_index(drop=True)
        return data, refusal

    def _read(self, result: Any, table: Table, n: int, is_factor: bool) -> Reading:
        values = _unboxed(result)
        boxed = values is not result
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

    def __getstate__(self) -> bytes:
        """Only what has learnt is needed again. It may hold the caller's lambdas and modules."""
        import cloudpickle

        return cloudpickle.dumps(vars(self) | ({"names": {}} if self.fitted else {}))

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(pickle.loads(state))


class StoredExpression(Expression):
    """An expression from a file. `names` has the user's own functions that it may call."""

    @classmethod
    def restore(cls, stored: Mapping[str, Any], functions: Mapping[str, Any]) -> Self:
        if absent := [name for name in stored["functions"] if name not in functions]:
            raise FormulaError(
                f"{stored['name']!r} calls {absent[0]!r}, which is not one of the package's "
                f"functions; if it is yours, pass it to load in functions={{{absent[0]!r}: ...}}"
            )
        own = {name: functions[name] for name in stored["functions"]}
        arithmetic.interpret(stored["code"], own)  # which refuses anything else
        name, spelling, columns = str(stored["name"]), str(stored["spelling"]), stored["columns"]
        numeric = {str(column): bool(stored["numeric"][column]) for column in columns}
        return cls(name, spelling, list(numeric), stored["code"], own, numeric)

    def stored(self) -> dict[str, Any]:
        return self._described() | {"code": self.code, "functions": sorted(self.names)}

    def _run(self, data: dict[str, Any]) -> Any:
        return arithmetic.interpret(self.code, self.names)(data)


def _unboxed(result: Any) -> Any:
    """The values in what our `C` or patsy's returns."""
    boxed = hasattr(result, "contrast") and not isinstance(result, pd.Series | pd.DataFrame)
    return result.data if boxed else result
