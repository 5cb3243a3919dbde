"""The one way in which inner loops are compiled."""

import inspect
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, is_jitted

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


@intrinsic
def _check_signals(_: Any) -> Any:
    def build(context: Any, builder: Any, *_: Any) -> None:
        python, kind = context.get_python_api(builder), ir.FunctionType(ir.IntType(32), [])
        state = python.gil_ensure()
        check = cgutils.get_or_insert_function(builder.module, kind, "PyErr_CheckSignals")
        raised = cgutils.is_not_null(builder, builder.call(check, []))
        python.gil_release(state)
        with builder.if_then(raised, likely=False):
            context.call_conv.return_exc(builder)

    return numba.void(), build


@kernel
def heed_interrupt() -> None:
    """Raise a pending KeyboardInterrupt inside a kernel. It takes the GIL, so call it seldom."""
    _check_signals()  # type: ignore[call-arg]
