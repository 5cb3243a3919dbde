"""The families of response. All that differs between them is in this folder."""

from functools import cache
from importlib import import_module
from typing import Any

# A family is a module of this name, with a subclass of `Response` of the same name, capitalised.
FAMILIES: tuple[str, ...] = ("gaussian", "binomial", "poisson", "gamma", "cox", "multinomial")
FAMILIES += ("quasibinomial", "quasipoisson")
DEFAULT, SURVIVAL = "gaussian", "cox"


def family_named(name: object) -> Any:
    """The class of a family. It is imported here, so that the command starts without numpy."""
    from pyvarsel.options import one_of

    return _imported(DEFAULT if name is None else one_of("family", name, FAMILIES))


@cache
def _imported(name: str) -> Any:
    return getattr(import_module(f"{__name__}.{name}"), name.capitalize())
