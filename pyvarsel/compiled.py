"""The one way in which inner loops are compiled."""

import inspect
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, is_jitted

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,  # which would only add to the time of compiling
}


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile `function` on its first call, and keep the result on disk where that is allowed.

    numba's cache watches only the defining file, so its name is made to depend on the kernels
    that the file imports.
    """
    for other in filter(is_jitted, list(function.__globals__.values())):
        if other.py_func.__module__ != function.__module__:
            source = Path(inspect.getfile(other.py_func)).read_bytes()
            source += other.py_func.__qualname__.encode()  # and so on those that they import
            function.__qualname__ += f"_{zlib.crc32(source):x}"
    compiled: Any = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # numba found no writable directory
        compiled.enable_caching()
    installed = Path(inspect.getfile(function)).with_name("__pycache__")
    if installed.exists() and not os.access(installed, os.W_OK):
        with suppress(ImportError, AttributeError, StopIteration):  # numba's cache is private
            compiled._cache = _with_installed(function, compiled._cache)
    return cast(F, compiled)


def _with_installed(function: Callable[..., Any], own: Any) -> Any:
    """A cache that reads the one beside the code, which numba ignores unless it can write there.

    What is not found there goes to the user's `own`.
    """
    from numba.core import caching

    known = caching.CompileResultCacheImpl._locator_classes
    beside: Any = next(each for each in known if each.__name__.endswith("InTreeCacheLocator"))

    class Locator(beside):
        def ensure_cache_path(self) -> None:
            pass

    class Files(caching.CompileResultCacheImpl):
        _locator_classes = [Locator]  # noqa: RUF012

    class Cache(caching.FunctionCache):
        _impl_class = Files
        save_overload = staticmethod(own.save_overload)

        def load_overload(self, *key: Any) -> Any:
            with suppress(OSError):
                if (found := super().load_overload(*key)) is not None:
                    return found
            return own.load_overload(*key)

    return Cache(function)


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
