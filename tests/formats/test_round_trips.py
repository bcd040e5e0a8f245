"""What we write, we and others read back."""

import itertools

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import abduce
from abduce import Factor, FactorGraph, Network, NoisyMax, Variable

from support.models import YES_NO, random_factor_graph, random_network, random_rows

FOREIGN = ["bif", "xmlbif", "net", "xdsl", "dne", "dsc", "uai"]
ALL = ["toml", "json", *FOREIGN]
PITFALL_STATES = ("Asy/Patch", "<5", "12+", "None", "très élevé")
AWKWARD = [
    *PITFALL_STATES,
    *["0", "1.5", "a b", "a_b", "a-b", " a", "a,b", "(0, 5]", "a|b", "a;b", "{a}", "[a]", "a=b"],
    *['"', "'", "\\", "a\\n", "a\nb", "//", "/*", "%", "#0", "http://a", "&amp;", "<b>", "日本"],
    *["table", "default", "node", "probability", "potential", "x" * 40, "x" * 41, "\x7f"],
]
texts = st.one_of(st.sampled_from(AWKWARD), st.text(min_size=1, max_size=5).filter(str.strip))


@st.composite
def awkward_networks(draw):
    """Random networks, with parents before children and any text for names, states and labels."""
    plain = random_network(draw(st.integers(0, 10**6)), most_variables=5)

    def distinct(count):
        return draw(st.lists(texts, min_size=count, max_size=count, unique=True))

    names = dict(zip(plain.topological_order, distinct(len(plain.variables)), strict=True))
    variables = [
        Variable(
            name,
            distinct(len(plain.states(old))),
            [names[parent] for parent in plain.parents(old)],
            plain.table(old),
            label=draw(st.none() | texts),
        )
        for old, name in names.items()
    ]
    return Network(variables, draw(st.none() | texts))


@pytest.mark.parametrize("suffix", ALL)
@settings(
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(network=awkward_networks(), gzipped=st.booleans())
def test_tables_keep_every_bit_and_changed_names_are_reported(saved, suffix, network, gzipped):
    path, notes = saved(network, f"{suffix}.gz" if gzipped else suffix)
    loaded, said = abduce.load(path), " ".join(notes)
    names = dict(zip(network.variables, loaded.variables, strict=True))
    for old, new in names.items():
        np.testing.assert_array_equal(loaded.table(new), network.table(old))
        assert loaded.parents(new) == tuple(names[parent] for parent in network.parents(old))
        for was, now in zip((old, *network.states(old)), (new, *loaded.states(new)), strict=True):
            assert was == now or f"{was!r} to {now!r}" in said or "UAI has no names" in said
        title = network.variable(old).label or new
        assert loaded.variable(new).title == title or "label" in said


@pytest.mark.parametrize("suffix", ["toml", "json", "bif", "xmlbif", "net", "dsc"])
def test_awkward_states_are_kept_where_the_format_allows(saved, suffix):
    rows = np.eye(5)[::-1]
    first = Variable("a", PITFALL_STATES, table=[0.2] * 5)
    network = Network([first, Variable("b", PITFALL_STATES, ["a"], rows)])
    path, notes = saved(network, suffix)
    assert (abduce.load(path), notes) == (network, [])


@pytest.mark.parametrize("suffix", ALL)
def test_a_large_table_with_tiny_entries_keeps_its_values(saved, suffix):
    rng = np.random.default_rng(0)
    table = rng.random((100, 100)) * np.where(rng.random((100, 100)) < 0.1, 1e-10, 1)
    states = [f"s{code}" for code in range(100)]
    first = Variable("a", states, table=random_rows(rng, (100,)))
    network = Network([first, Variable("b", states, ["a"], table / table.sum(1, keepdims=True))])
    [_, loaded] = abduce.load(saved(network, suffix)[0]).variables.values()
    np.testing.assert_array_equal(loaded.table, network.table("b"))


@pytest.mark.parametrize(
    ("suffix", "kept"),
    [
        ("bif", "label position"),
        ("xmlbif", "label position"),
        ("net", "label position counts"),
        ("dne", "label position counts deterministic"),
        ("dsc", "label position role faulty observe_cost repair_cost"),
        ("xdsl", "label position role faulty observe_cost deterministic table"),
    ],
)
def test_each_format_keeps_what_it_can_and_reports_the_rest(saved, pump, suffix, kept):
    path, notes = saved(pump, suffix)
    loaded = abduce.load(path)
    assert loaded.name == "pump"
    for name, attribute in itertools.product(pump.variables, kept.split()):
        np.testing.assert_equal(*(getattr(n.variable(name), attribute) for n in (loaded, pump)))
    words = {"role": "role", "repair_cost": "repair", "counts": "counts", "table": "noisy-MAX"}
    for attribute, word in words.items():
        assert any(word in note for note in notes) == (attribute not in kept)


def test_notes_are_also_warnings(tmp_path):
    network = Network([Variable("oil level", ["<5", "ok"], table=[0.5, 0.5], observe_cost=1)])
    with pytest.warns(abduce.AbduceWarning) as caught:
        notes = abduce.save(network, tmp_path / "oil.dne")
    assert [str(warning.message) for warning in caught] == notes
    assert notes == [
        "DNE cannot spell the names of some variables; changed 'oil level' to 'oil_level'.",
        "DNE cannot spell the names of some states; changed '<5' to 'lt_5'.",
        "DNE has no place for the cost to observe of oil level.",
    ]


def test_xdsl_reorders_states_to_keep_a_wide_noisy_or(saved):
    causes = {f"c{i}": 0.5 for i in range(80)}
    network = Network(
        [
            Variable("seen", YES_NO, ["effect"], [[0.9, 0.1], [0.3, 0.7]]),
            Variable("effect", YES_NO, causes, NoisyMax(causes, leak=0.25)),
            *(Variable(cause, YES_NO, table=[0.9, 0.1]) for cause in causes),
        ]
    )
    path, notes = saved(network, "xdsl")
    loaded = abduce.load(path)
    assert "reordered the states of effect" in notes[0]
    assert "changed the variables' order" in notes[1]
    assert loaded.states("effect") == ("yes", "no")
    assert loaded.table("seen").tolist() == [[0.3, 0.7], [0.9, 0.1]]
    noisy = loaded.variable("effect").table
    assert noisy.leak.tolist() == [0.25, 0.75]
    assert noisy.causes["c79"].tolist() == [[0, 1], [0.5, 0.5]]


def test_xdsl_writes_in_full_a_noisy_or_whose_cause_always_acts(saved):
    effect = Variable("b", YES_NO, ["a"], NoisyMax({"a": {"no": 0.25, "yes": 0.5}}))
    path, [note] = saved(Network([Variable("a", YES_NO, table=[0.5, 0.5]), effect]), "xdsl")
    assert note.endswith("wrote the full table of b.")
    assert abduce.load(path).variable("b").table.tolist() == [[0.75, 0.25], [0.5, 0.5]]


@pytest.mark.parametrize("seed", range(20))
def test_factor_graphs_round_trip_through_uai(saved, seed):
    graph = random_factor_graph(seed)
    loaded = abduce.load(saved(graph, "uai")[0])
    assert [(position, f"v{name}") for position, name in loaded.edges] == list(graph.edges)
    for ours, theirs in zip(loaded.factors, graph.factors, strict=True):
        np.testing.assert_array_equal(ours.values, theirs.values)


def test_a_failed_save_leaves_the_old_file(tmp_path):
    path = tmp_path / "old.bif"
    path.write_text("old")
    with pytest.raises(abduce.AbduceError, match=r"only Bayesian networks; save as \.uai"):
        abduce.save(FactorGraph([Factor({"a": YES_NO}, [1, 2])]), path)
    with pytest.raises(abduce.AbduceError, match="no table for a"):
        abduce.save(Network([Variable("a", YES_NO)]), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


# pyAgrum orders the parents of XDSL and UAI tables against their specifications.
@pytest.mark.parametrize("suffix", ["bif", "bifxml", "net"])
def test_pyagrum_reads_what_we_write(saved, pump, suffix):
    pyagrum = pytest.importorskip("pyagrum")
    for network in (pump, abduce.example("coffee")):
        theirs = pyagrum.loadBN(str(saved(network, suffix)[0]))
        for name in network.variables:
            table = theirs.cpt(name)
            axes = [table.names[::-1].index(axis) for axis in (*network.parents(name), name)]
            assert tuple(theirs.variable(name).labels()) == network.states(name)
            found = table.toarray().transpose(axes)
            np.testing.assert_allclose(found, network.table(name), atol=1e-7)  # It reads float32.
