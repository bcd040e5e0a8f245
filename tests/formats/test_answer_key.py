"""Files from many writers, against the reference answers."""

import numpy as np
import pytest

import abduce
from abduce.formats import load_findings

from support.shared import DATA, needs_shared, read_key

pytestmark = needs_shared

KEY = read_key("formats/expected.json.gz") if DATA.is_dir() else {}

# What the message must say of each file that is refused, among them those that the key leaves open.
REFUSALS = {
    "bif/aGrUM__carpo.bif": ["no probability table", "N117"],
    "dne/RNetica__CostOfTesting.dne": ["decision", "Test, Instruction", "utility", "Benefit"],
    "dne/unbbayes__PhysicallyDamagedGrid-Final.dne": ["no probability table", "Weather"],
    "dne/unbbayes__testModel_DEF_FgivenE.dne": ["no probability table for D"],
    "dsc/LAGT_data__BN15a-B1_2.dsc": ["given twice"],
    "net/amidst__exampleDBN.net": ["8 continuous nodes", "Income"],
    "uai/merlin__pedigree1.uai": ["sums to 0", "MARKOV"],
    "xdsl/make-believe__Continuous_Test.xdsl": ["continuous", "PropLongLived"],
    "xmlbif/aGrUM__OilWildcatter.xml": ["decision", "Testing, Drilling", "utility", "Cost, Reward"],
    "xmlbif/aGrUM__carpo.bifxml": ["N5", "sums to 0"],
}
# The specification's order of rows, which this file's writer did not follow.
BY_SPECIFICATION = {"uai/aGrUM__dog.uai": {"2": [0.40563, 0.59437]}}


def files(folder, pattern):
    return sorted(path.name for path in (DATA / folder).glob(pattern))


@pytest.mark.parametrize("name", [name for name in KEY if name not in REFUSALS])
def test_prior_marginals(name):
    assert KEY[name]["outcome"] != "refused"
    model = abduce.load(DATA / "formats" / name)
    found = abduce.Engine(model).marginals()
    if name not in BY_SPECIFICATION:
        assert set(model.variables) == set(KEY[name]["marginals"])
    for variable, expected in (BY_SPECIFICATION.get(name) or KEY[name]["marginals"]).items():
        np.testing.assert_allclose(list(found[variable].values()), expected, atol=1e-8, rtol=0)


@pytest.mark.parametrize("name", REFUSALS)
def test_refusals_name_file_and_cause(name):
    assert KEY[name]["outcome"] != "loads"
    with pytest.raises(abduce.AbduceError) as caught:
        abduce.load(DATA / "formats" / name)
    for words in [name.split("/")[1], *REFUSALS[name]]:
        assert words in str(caught.value)


@pytest.mark.parametrize("name", files("networks", "*.bif.gz"))
def test_benchmark_networks_have_the_keys_variables(name):
    network = abduce.load(DATA / "networks" / name)
    [case, *_] = read_key(f"networks/{name.removesuffix('.bif.gz')}.answers.json.gz")
    sizes = {variable: len(marginal) for variable, marginal in case["marginals"].items()}
    assert sizes == {variable: len(network.states(variable)) for variable in sizes}


@pytest.mark.parametrize("name", files("uai", "*.uai.gz"))
def test_competition_problems_match_their_solutions_in_shape(name):
    stem = DATA / "uai" / name.removesuffix(".gz")
    model, findings = abduce.load(f"{stem}.gz"), load_findings(f"{stem}.evid")
    _, count, *numbers = stem.with_suffix(".uai.MAR").read_text().split()
    assert len(model.variables) == int(count)
    at = 0
    for variable in model.variables:
        assert len(model.states(variable)) == int(numbers[at])
        if variable in findings:
            assert float(numbers[at + 1 + int(findings[variable])]) == 1
        at += 1 + int(numbers[at])
