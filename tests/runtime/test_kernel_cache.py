"""Whatever happens to the cache on disk, a kernel gives its answer."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX resource limits")

PROGRAM = """
from abduce.runtime.jit import kernel

@kernel
def times(x):
    return {factor} * x

print(times(7), sum(times.stats.cache_hits.values()))
"""
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))\n"


def start(folder, prelude=""):
    command = [sys.executable, "-B", "-c", prelude + "import program"]
    blocked = str(folder / "program.py" / "cache")
    environment = os.environ | {"NUMBA_CACHE_DIR": "", "XDG_CACHE_HOME": blocked, "HOME": blocked}
    return subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)


def printed(process):
    return process.communicate()[0].split()


def test_first_runs_may_race_and_a_full_disk_leaves_no_stale_code(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM.format(factor=2))
    assert [printed(racer)[0] for racer in [start(tmp_path), start(tmp_path)]] == ["14", "14"]
    assert printed(start(tmp_path)) == ["14", "1"]
    (tmp_path / "program.py").write_text(PROGRAM.format(factor=30))
    assert printed(start(tmp_path, FULL_DISK)) == ["210", "0"]
    assert printed(start(tmp_path)) == ["210", "0"]


def test_no_folder_is_writable(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM.format(factor=2))
    (tmp_path / "__pycache__").touch()
    assert printed(start(tmp_path)) == ["14", "0"]
