"""The methods by the names that the command gives them."""

import subprocess
import sys

import pytest

import abduce
from abduce.inference.methods import METHODS, method_named


@pytest.mark.parametrize("name", METHODS)
def test_each_name_answers(name):
    method = method_named(name)(abduce.example("wet-grass"))
    posterior = method.marginals({"holmes": "yes"}, ["watson"])
    assert posterior["watson"]["yes"] == pytest.approx(0.78823529, abs=0.01)
    assert posterior.exact == (name not in ("loopy", "sampling"))


def test_an_unknown_name_is_refused():
    with pytest.raises(abduce.AbduceError, match="did you mean 'pearl'"):
        method_named("perl")


def test_the_exact_methods_do_not_import_numba():
    program = (
        "import sys; from abduce.inference.methods import METHODS, method_named;"
        "[method_named(name) for name in METHODS[:4]]; assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
