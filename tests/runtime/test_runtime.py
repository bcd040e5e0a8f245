import subprocess
import sys
import threading

import pytest

from abduce.runtime.files import replacing
from abduce.runtime.memory import memory_limit
from abduce.runtime.threads import one_ahead


@pytest.mark.parametrize(
    ("text", "size"), [("8GB", 8 * 10**9), ("500 mb", 5 * 10**8), ("2GiB", 2**31), (1e6, 10**6)]
)
def test_amounts_of_memory(text, size):
    assert memory_limit(text) == size


@pytest.mark.skipif(sys.platform != "linux", reason="needs an address-space limit")
def test_the_default_is_half_of_what_the_process_may_use():
    program = (
        "import resource; from abduce.runtime.memory import memory_limit;"
        "resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9)); print(memory_limit())"
    )
    assert int(subprocess.check_output([sys.executable, "-c", program])) == 5 * 10**8


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "model.toml"
    path.write_text("old")

    def interrupted():
        with replacing(path) as stream:
            stream.write(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(path.name, "old")]


def test_replacing_keeps_a_link_and_the_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(mode=0o600)
    link.symlink_to(real)
    with replacing(link) as stream:
        stream.write(b"new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


def test_abandoning_items_that_are_made_ahead_waits_for_no_thread():
    released, outcomes = threading.Event(), []

    def items():
        yield "first"
        outcomes.append(released.wait(10))

    ahead = one_ahead(items())
    assert next(ahead) == "first"
    ahead.close()
    assert outcomes == []
    released.set()
