"""The one way in which inner loops are compiled."""

import inspect
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import is_jitted

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
}


def kernel(function: F) -> F:
    """Compile `function` on its first call, and keep the result on disk where that is allowed.

    numba's cache watches only the defining file, so its name is made to depend on the kernels
    that the file imports.
    """
    for other in filter(is_jitted, list(function.__globals__.values())):
        if other.py_func.__module__ != function.__module__:
            source = Path(inspect.getfile(other.py_func)).read_bytes()
            source += other.py_func.__qualname__.encode()  # and so on those that they import
            function.__qualname__ += f"_{zlib.crc32(source):x}"
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # numba found no writable directory
        return cast(F, numba.njit(**_OPTIONS)(function))
