import os
import signal
import subprocess
import sys
import threading

import pytest

from pyvarsel.compiled import heed_interrupt, kernel

MODULE = """
from pyvarsel.compiled import kernel

@kernel
def twice(x):
    return 2 * x
"""
# File modes do not bind the superuser, so the refusals are made here.
READ_ONLY = """
import os, tempfile

def refuse(*_, dir, **__):
    if "__pycache__" in dir or os.environ["NO_OWN_CACHE"]:
        raise PermissionError
    return open(os.devnull)

tempfile.TemporaryFile, os.access = refuse, lambda *_, **__: False
"""
CALLS = """
from installed import twice
print(*[twice(x) for x in {}], len(twice.stats.cache_hits))
"""


@pytest.mark.parametrize("own_cache", [True, False])
def test_a_read_only_install_uses_its_cache(tmp_path, own_cache):
    (tmp_path / "installed.py").write_text(MODULE)
    given = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}

    def run(code, **more):
        command = [sys.executable, "-c", code]
        return subprocess.check_output(command, cwd=tmp_path, env=given | more, text=True).split()

    assert run(CALLS.format([1])) == ["2", "0"]
    before = sorted((tmp_path / "__pycache__").iterdir())
    user = {"NUMBA_CACHE_DIR": str(tmp_path / "own"), "NO_OWN_CACHE": "" if own_cache else "1"}
    for hits in "1", "2" if own_cache else "1":
        assert run(READ_ONLY + CALLS.format([1, 1.5]), **user) == ["2", "3.0", hits]
    assert sorted((tmp_path / "__pycache__").iterdir()) == before


@kernel
def count_to(end):
    for _ in range(end):
        heed_interrupt()
    return end


def test_ctrl_c_leaves_a_kernel_that_would_never_end():
    assert count_to(3) == 3
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
        count_to(2**62)
