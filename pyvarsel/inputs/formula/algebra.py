"""The right side of a formula, expanded into terms by R's rules.

    sum      :=  product (("+" | "-") product)*
    product  :=  nested (("*" | "/") nested)*
    nested   :=  joint ("%in%" joint)*
    joint    :=  power (":" power)*
    power    :=  atom (("^" | "**") number)*
    atom     :=  "(" sum ")" | "." | "0" | "1" | offset(...) | strata(...) | variable

Variables are numbers here; the caller says which. Only brackets recurse.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

from pyvarsel.errors import FormulaError, LimitError
from pyvarsel.inputs.syntax import nesting, split, untokenize

MAX_INTERACTIONS = 100_000
MAX_ORDER = 8
_MAX_PRODUCTS = 20 * MAX_INTERACTIONS  # many products give a term that is there already
_OPERATORS = {"+", "-", "*", "/", ":", "^", "**", "%in%", "~", ")", ""}

Product = frozenset[int]


@dataclass
class Expansion:
    """Terms, in order. Main effects stay bare numbers, so that `.` is cheap on wide data."""

    mains: dict[int, None] = field(default_factory=dict)
    interactions: dict[Product, None] = field(default_factory=dict)
    intercept: bool | None = None

    def products(self) -> list[Product]:
        return [*(frozenset([main]) for main in self.mains), *self.interactions]

    def include(self, products: Iterable[Product]) -> None:
        for product in products:
            if len(product) > MAX_ORDER:
                raise LimitError(f"an interaction may join at most {MAX_ORDER} variables")
            if len(product) == 1:
                self.mains[min(product)] = None
            else:
                self.interactions[product] = None
            if len(self.interactions) > MAX_INTERACTIONS:
                raise _too_many()

    def add(self, other: Expansion) -> None:
        self.mains |= other.mains
        self.include(other.interactions)
        if other.intercept is not None:
            self.intercept = other.intercept

    def remove(self, other: Expansion) -> None:
        for main in other.mains:
            self.mains.pop(main, None)
        for product in other.interactions:
            self.interactions.pop(product, None)
        if other.intercept is not None:
            self.intercept = not other.intercept


class Parser:
    """`variable` numbers a run of tokens, and `dot` gives the variables that `.` stands for."""

    def __init__(
        self,
        tokens: list[str],
        variable: Callable[[list[str]], int],
        dot: Callable[[], dict[int, None]],
    ) -> None:
        self.ahead = ["", *reversed(tokens)]
        self.variable, self.dot = variable, dot
        self.offsets: list[list[str]] = []
        self.strata: list[list[str]] = []
        self.work, self.last = 0, ""

    def parse(self) -> Expansion:
        terms = self.sum()
        if self.ahead[-1]:
            raise self.unexpected("an operator")
        return terms

    def take(self, *choices: str) -> str:
        if self.ahead[-1] not in choices:
            return ""
        self.last = self.ahead.pop()
        return self.last

    def sum(self) -> Expansion:
        terms = Expansion()
        while True:
            minus = False
            while sign := self.take("+", "-"):
                minus ^= sign == "-"
            (terms.remove if minus else terms.add)(self.product())
            if self.ahead[-1] not in ("+", "-"):
                return terms

    def product(self) -> Expansion:
        terms = self.nested()
        while operator := self.take("*", "/"):
            right = self.nested()
            if operator == "*":
                crossed = self.cross(terms.products(), right.products())
                terms.add(right)
            else:
                crossed = self.cross([self.whole(terms)], right.products())
            terms.include(crossed)
        return terms

    def nested(self) -> Expansion:
        terms = self.joint()
        while self.take("%in%"):
            left, terms = terms.products(), Expansion()
            terms.include(self.cross(left, [self.whole(self.joint())]))
        return terms

    def joint(self) -> Expansion:
        terms = self.power()
        while self.take(":"):
            left, terms = terms.products(), Expansion()
            terms.include(self.cross(left, self.power().products()))
        return terms

    def power(self) -> Expansion:
        terms = self.atom()
        while self.take("^", "**"):
            power = self.ahead[-1]
            if not (power.isascii() and power.isdigit() and len(power) < 9 and int(power) > 0):
                raise self.unexpected("a whole number after ^ (for arithmetic, write I(...))")
            base = newest = terms.products()
            self.spend(len(base))
            for step in range(int(self.ahead.pop()) - 1):
                if not step:  # they come back at once, in R's order
                    terms.interactions.clear()
                before = len(terms.interactions)
                terms.include(self.cross(base, newest))
                if not (newest := list(terms.interactions)[before:]):
                    break
        return terms

    def atom(self) -> Expansion:
        if self.take("("):
            terms = self.sum()
            if not self.take(")"):
                raise self.unexpected("a closing bracket")
            return terms
        run, depth, before = [], 0, self.last
        while depth or self.ahead[-1] not in _OPERATORS:
            run.append(self.ahead.pop())
            depth += nesting(run[-1])
        if not run:
            raise self.unexpected("a term")
        if run == ["."]:
            self.spend(len(mains := self.dot()) // 10)
            return Expansion(mains)
        if run in (["0"], ["1"]):
            return Expansion(intercept=run == ["1"])
        if run[:2] == ["offset", "("] and run[-1] == ")":
            self.offsets.append(run[2:-1])
            return Expansion()
        if run[:2] == ["strata", "("] and run[-1] == ")":
            if {before, self.ahead[-1]} - {"", "+", "-", "(", ")"} or before == "-":
                raise FormulaError("strata() can only be added to a model, not crossed or removed")
            self.strata += split(run[2:-1], ",")
            return Expansion()
        return Expansion({self.variable(run): None})

    def cross(self, left: Collection[Product], right: Collection[Product]) -> Iterable[Product]:
        self.spend(len(left) * len(right) + len(left) + len(right))
        return (first | second for first in left for second in right)

    def whole(self, terms: Expansion) -> Product:
        self.spend(len(terms.mains) + len(terms.interactions))
        return frozenset(terms.mains).union(*terms.interactions)

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > _MAX_PRODUCTS:
            raise _too_many()

    def unexpected(self, wanted: str) -> FormulaError:
        rest = untokenize(self.ahead[:0:-1][:8])
        return FormulaError(
            f"the formula needs {wanted} " + (f"at {rest!r}" if rest else "at its end")
        )


def _too_many() -> LimitError:
    return LimitError(
        f"a formula may expand to at most {MAX_INTERACTIONS:,} interactions; select among the "
        "main effects first, then cross the chosen ones"
    )
