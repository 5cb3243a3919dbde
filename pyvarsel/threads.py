"""How the cores are used: by our own threads on large tiles, and not by BLAS on small products.

BLAS's threads wait for each other by spinning. On the thousands of small products in a search
they gain nothing, and on a busy machine they can cost several times the work itself.
"""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from typing import Any

import numba
import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the controller looks)
from threadpoolctl import ThreadpoolController

# The cores that this process may use. joblib's workers and NUMBA_NUM_THREADS lower it.
THREADS: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]

LONG = 3 * 10**8  # a matrix's cells times its smaller side: a tenth of a second or so

_holder = threading.Lock()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread, unless a call that is under way already does.

    Only the thread that set a limit can lift it, so overlapping calls leave it to the first.
    """
    before, held = [], _holder.acquire(blocking=False)
    try:
        for library in _blas().lib_controllers if held else ():
            if (threads := library.get_num_threads()) != 1:
                before.append((library, threads))
                library.set_num_threads(1)
        yield
    except SystemError as error:  # as which Ctrl-C arrives when it interrupts compiled code
        cause: BaseException | None = error
        while isinstance(cause, SystemError):  # once for each array that was being returned
            cause = cause.__cause__ or cause.__context__
        if isinstance(cause, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise
    finally:
        if held:
            _holder.release()
        for library, threads in before:
            library.set_num_threads(threads)


def threaded[T, R](function: Callable[[T], R], items: Sequence[T], threads: int) -> Generator[R]:
    """`map` on some threads. An interruption drops the items not yet begun, and waits for none."""
    if threads == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        with serial_blas():
            waiting = deque(pool.submit(function, item) for item in items)
            while waiting:
                yield _awaited(waiting.popleft())
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def interruptible[R](decompose: Callable[..., R]) -> Callable[..., R]:
    """The same decomposition or product of a matrix, but a long one runs aside, for Ctrl-C's sake.

    LAPACK cannot be stopped: after an interruption it runs on to its end, unheard.
    """

    def call(matrix: Any, *rest: Any, **options: Any) -> R:
        if matrix.size * min(matrix.shape) < LONG:
            return decompose(matrix, *rest, **options)
        pool = ThreadPoolExecutor(1)
        result = pool.submit(decompose, matrix, *rest, **options)
        pool.shutdown(wait=False)
        return _awaited(result)

    return call


def _awaited[R](future: Future[R]) -> R:
    """Its result. A wait without end is deaf on Windows, and to a signal in another thread."""
    while not wait([future], 0.1).done:
        pass
    return future.result()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
