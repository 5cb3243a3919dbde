import _thread
import warnings
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Thread

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import pyvarsel as pv
from pyvarsel.threads import interruptible, serial_blas, threaded


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_blas_is_restored_after_calls_that_overlap():
    inside, leave = Event(), Event()

    def overlap():
        with serial_blas():
            inside.set()
            leave.wait()

    with threadpool_limits(2, "blas"):
        with serial_blas():
            (other := Thread(target=overlap)).start()
            inside.wait()
            during = blas_threads()
        leave.set()
        other.join()
        assert (during, blas_threads()) == ({1}, {2})


def test_calls_in_threads_leave_the_warnings_as_they_were():
    drawn = pv.simulate("note", n=40, p=8)
    calls = [
        lambda: pv.stability("step", drawn.X, drawn.y, pairs=3),
        lambda: pv.lasso(drawn.X, drawn.y, folds=3),
    ]
    for call in calls:  # imports may add filters
        call()
    with warnings.catch_warnings(record=True, action="always") as seen:
        filters = list(warnings.filters)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda call: call(), calls * 6))
        assert warnings.filters == filters
        warnings.warn("heard", stacklevel=1)
    assert str(seen[-1].message) == "heard"


def test_an_interrupt_inside_compiled_code_is_an_interrupt():
    with pytest.raises(KeyboardInterrupt), serial_blas():
        inner = SystemError("returned a result with an exception set")
        inner.__cause__ = KeyboardInterrupt()
        raise SystemError("returned a result with an exception set") from inner


def test_ctrl_c_does_not_wait_for_a_long_decomposition():
    large, release, ended = np.broadcast_to(1.0, (1000, 1000)), Event(), Event()

    @interruptible
    def endless(matrix):
        _thread.interrupt_main()
        release.wait(60)
        ended.set()

    assert interruptible(np.trace)(large, offset=1) == 999
    with pytest.raises(KeyboardInterrupt):
        endless(large)
    assert not ended.is_set()
    release.set()


def test_ctrl_c_does_not_wait_for_the_work_in_other_threads():
    release, finished = Event(), []

    def work(item):
        if item == 0:
            release.wait(0.05)  # until the caller is waiting
            _thread.interrupt_main()
        release.wait(10)
        finished.append(item)

    with pytest.raises(KeyboardInterrupt):
        list(threaded(work, range(4), 2))
    assert not finished
    release.set()
