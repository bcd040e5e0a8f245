"""Each format's forms, and the mistakes that people make in them."""

import numpy as np
import pytest

import abduce
from abduce.formats import load_findings

BIF = """network n { }
variable a { type discrete [ 2 ] { x, y }; }
variable b { type discrete [ 2 ] { x, y }; }
variable c { type discrete [ 2 ] { x, y }; }
probability ( a ) { table 0.5, 0.5; }
probability ( b ) { default 0.5 0.5; }
"""
DSC = """belief network "n"
node a { type: discrete[2] = {"x", "y"}; }
node b { type: discrete[2] = {"x", "y"}; }
node c { type: discrete[2] = {"x", "y"}; }
probability(a) { 0.5, 0.5; }
probability(b) { 0.5, 0.5; }
"""
NET = """node a { states = ("x" "y"); }
node b { states = ("x" "y"); }
node c { states = ("x" "y"); }
potential (a) { data = (1 1); }
potential (b |) { data = (1 1); }
"""
DNE = """bnet n {
node a { states = (x, y); probs = (0.5, 0.5); };
node b { states = (x, y); probs = (0.5, 0.5); };
%s
};"""
XMLBIF = "<BIF><NETWORK>{}{}\n%s</NETWORK></BIF>".format(
    "".join(
        f"<VARIABLE><NAME>{v}</NAME><VALUE>x</VALUE><VALUE>y</VALUE></VARIABLE>" for v in "abc"
    ),
    "".join(f"<DEFINITION><FOR>{v}</FOR><TABLE>.5 .5</TABLE></DEFINITION>" for v in "ab"),
)
X_Y = '<state id="x"/><state id="y"/>'
XDSL = '<smile id="n"><nodes>{}\n%s</nodes>%s</smile>'.format(
    "".join(f'<cpt id="{v}">{X_Y}<probabilities>.5 .5</probabilities></cpt>' for v in "ab")
)
FAMILY = "<FOR>c</FOR><GIVEN>b</GIVEN><GIVEN>a</GIVEN>"
ROWS = "(x, x) .1, .9; (y, y) .4, .6; (x, y) .2, .8;"


def bif(body):
    return "bif", BIF + f"probability ( c | b, a ) {{ {body} }}"


def dsc(body):
    return "dsc", DSC + f"probability(c | b, a) {{ {body} }}"


def net(body):
    return "net", NET + f"potential (c | b a) {{ {body} }}"


def dne(body):
    return "dne", DNE % f"node c {{ parents = (b, a); {body} }};"


def xdsl(nodes, rest=""):
    return "xdsl", XDSL % (nodes, rest)


def xdsl_cpt(numbers):
    table = f"<probabilities>{numbers}</probabilities>"
    return xdsl(f'<cpt id="c">{X_Y}<parents>b a</parents>{table}</cpt>')


def brief(value):
    return value[-40:] if isinstance(value, str) else None


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        bif(ROWS + "(y, x) .3, .7;"),
        bif("default .3 .7; property note (a;" + ROWS),
        bif('("y" "x") 3e-1 /* } ; */ 7E-1; // (x, x) 1, 0;\n' + ROWS),
        bif("table .1 .2 .3 .4 .9 .8 .7 .6;"),
        ("bif", 'probability ( "c" "b" "a" ) { table .1 .2 .3 .4 .9 .8 .7 .6; }' + BIF),
        dsc("(1, 1): .4, .6; (0, 0): .1, .9; (1, 0) = .3, .7; default: .2, .8;"),
        (
            "dsc",
            dsc("(1, 1): .4, .6; (0, 0): .1, .9; (1, 0): .3, .7; (0, 1): .2, .8;")[1].replace(
                "belief", "trouble"
            ),
        ),
        ("net", net("data = (1 9 2 8 3 7 4 6);")[1].replace("}", "};")),
        net("data = (((1 9) % b=x a=x; }\n (20 80)) ((.3 .7) (2 3)));"),
        ("net", f"class n {{ inputs = (); {net('data = (1 9 2 8 3 7 4 6);')[1]} }} % class n"),
        dne("states = (x, y); probs = (.1, .9, .2, .8, .3, .7, .4, .6);"),
        dne("states = (x, y); probs = (((.1), (.2)), ((.3), (.4)));"),
        (
            "dne",
            DNE % "define node pair { states = (x, y); parents = (a); };"
            "node c (pair) { parents = (b, a); probs = (.1, .9, .2, .8, .3, .7, .4, .6); };",
        ),
        (
            "xml",
            XMLBIF % f"<DEFINITION>{FAMILY}<TABLE>.1 .9 .2 .8 .3 .7 .4 .6</TABLE></DEFINITION>",
        ),
        (
            "bif",
            XMLBIF % f"<PROBABILITY>{FAMILY}<TABLE>.1 .2 .3 .4 .9 .8 .7 .6</TABLE></PROBABILITY>",
        ),
        xdsl_cpt(".1 .9 .2 .8 <!-- b=y --> .3 .7 .4 .6"),
    ],
    ids=brief,
)
def test_every_layout_gives_the_same_table(load_text, suffix, text):
    network = load_text(suffix, text)
    assert (network.parents("c"), network.states("c")) == (("b", "a"), ("x", "y"))
    expected = [[[0.1, 0.9], [0.2, 0.8]], [[0.3, 0.7], [0.4, 0.6]]]
    np.testing.assert_allclose(network.table("c"), expected)


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        (*bif(ROWS), "line 7: c: the row for b=y, a=x is missing"),
        (*bif(ROWS + "(x, y) .3, .7;"), "line 7: c: the row for b=x, a=y is given twice"),
        (*bif(ROWS + "(y, xx) .3, .7;"), "unknown state 'xx'; did you mean 'x'?"),
        (*bif(ROWS + "(y) .3, .7;"), "the row (y) should name 2 states"),
        (*bif(ROWS + "(y, x) -.5, 1.5;"), "line 7: c: the row for b=y, a=x holds -0.5"),
        (*bif(ROWS + "(y, x) .3, .6;"), "line 7: c: the row for b=y, a=x sums to 0.9, not 1"),
        (*bif(ROWS + "(y, x) 0,3, 0,7;"), "found 4; write decimals with a point"),
        (*bif(ROWS + "(y, x) .3, O.7;"), "the row (y, x): expected a number, but found 'O.7'"),
        (*bif("table .1 .9 .2 .8 .3 .7 .4 .6;"), "sums to 0.4, not 1"),
        (*bif("tabel .1;"), "did you mean 'table'?"),
        (*bif("/* open"), "line 7: this comment is never closed"),
        ("bif", BIF, "line 4: there is no probability table for c"),
        ("bif", BIF + "probability ( c | aa ) {}", "names 'aa', which is not declared"),
        ("bif", BIF + "probability ( c | a, a ) {}", "line 7: c: a parent is listed twice"),
        ("bif", BIF + "probability ( a ) {}", "a has two tables, at lines 5 and 7"),
        ("bif", BIF + "probability ( c | c ) { default 1 0; }", "cycle: c -> c"),
        ("bif", BIF + "probability ( c ) { table 1, 0;", "line 7: this block is never closed"),
        ("bif", BIF.replace("[ 2 ]", "[ 3 ]"), "line 2: a: it declares 3 states, but lists 2"),
        ("bif", BIF + "variable t { type continuous; }", "1 continuous node (t)"),
        (*dsc("function: plus; (0, 0): 1, 0;"), "only max can be read, not 'plus'"),
        (*dsc("function: max; (0, 0): 1, 0; (1, 0): 0, 1;"), "needs the row for a=y alone"),
        (*dsc("(0, 2): 1, 0;"), "unknown state '2'"),
        (
            "dsc",
            DSC.replace("};", "}; label: fixob;"),
            "a: no label 'fixob'; did you mean 'fixobs'",
        ),
        ("dsc", 'node a { name: "A"\nlabel: fixobs; }', "a ';' is missing between name and label"),
        (*net("data = (0 0 1 1 1 1 1 1);"), "line 6: c: the row for b=x, a=x sums to 0"),
        (*net("data = (-1 -1 1 1 1 1 1 1);"), "the row for b=x, a=x holds -1"),
        (*net("data = (1 1); data = (2 1);"), "line 6: data is given twice"),
        (*net("data = (1 1);"), "line 6: c: expected 8 numbers, but found 2"),
        (*net("model_nodes = (); model_data = (a);"), "generate the tables"),
        ("net", NET + "decision d { } utility u { }", "1 decision node (d) and 1 utility node (u)"),
        ("net", "class n { instance part : other () {} }", "part is an instance of a class"),
        (*dne("kind = DECISION;"), "1 decision node (c)"),
        (*dne("discrete = FALSE;"), "1 continuous node (c)"),
        (*dne("states = (x, y); delays = ((0), (1));"), "1 temporal node (c)"),
        (*dne('states = (x, y); equation = "c = a";'), "c: it has an equation but no table"),
        (*dne("states = (x, y); probs = (@undef);"), "undefined or impossible entries"),
        (*dne("states = (x, y); probs = (.5, .5, .5, .5);"), "expected 8 numbers, but found 4"),
        (*dne("states = (x, y); functable = (x, x, x, yy);"), "no state 'yy'; did you mean 'y'?"),
        (*xdsl_cpt("1 0"), "line 2: c: expected 8 numbers, but found 2"),
        (*xdsl('<noisyadder id="c"/>'), "1 noisy-adder node (c)"),
        (*xdsl('<cpt id="c" dynamic="plate"/>'), "1 temporal node (c)"),
        (*xdsl("<cpt>"), "line 2: the XML cannot be read: mismatched tag"),
        ("xml", '<?xml version="1.0" encoding="ANSI"?><é/>', "cannot be read as ANSI"),
        ("xml", xdsl("")[1], "give GeNIe's files the suffix .xdsl"),
        (
            "uai",
            "MARKOV 1 2 1\n1 1\n2 1 1",
            "line 2: a variable must be a whole number, from 0 to 0",
        ),
        ("uai", "MARKOV 1 2 1 1 0\n3 1 1 1", "line 2: this table declares 3 entries"),
        ("uai", "MARKOV 1 2 1 1 0\n2 1", "line 2: the file ends before a table is complete"),
        ("uai", "MARKOV 1 2 1 1 0\n2 1 1\n1", "line 3: the file goes on"),
        ("uai", "MARKOV 1 2 1 1 0\n2 1 x", "line 2: expected a number, but found 'x'"),
        ("uai", "BAYES 1 2 1 1 0 2 1 1", "write MARKOV for BAYES"),
    ],
    ids=brief,
)
def test_mistakes_are_named(refusal, suffix, text, message):
    assert message in refusal(suffix, text)


def test_rows_near_one_are_renormalised(load_text):
    network = load_text(*bif(ROWS + "(y, x) .495, .495;"))
    assert network.table("c")[1, 0].tolist() == [0.5, 0.5]


def test_unquoted_bif_names_may_have_spaces_and_brackets(load_text):
    network = load_text(
        "bif",
        """variable oil level { type discrete [2] { very low, f(x) }; property url = http://a; }
        variable b { type discrete [1] { all well }; property label = "B; or {b}"; }
        probability ( oil level ) { table 1, 0; }
        probability ( b | oil level ) { ( very low ) 1; ( f(x) ) 1; }""",
    )
    assert network.states("oil level") == ("very low", "f(x)")
    assert (network.states("b"), network.variable("b").label) == (("all well",), "B; or {b}")


def test_unquoted_bif_states_may_be_intervals(load_text):
    network = load_text(
        "bif",
        """variable a { type discrete [3] { (0, 5], [6,9), more }; }
        variable b { type discrete [2] { x, y }; }
        probability ( a ) { table 1, 0, 0; }
        probability ( b | a ) { ( [6,9) ) .2, .8; ( (0, 5] ) .1, .9; (more) .3, .7; }""",
    )
    assert network.states("a") == ("(0, 5]", "[6,9)", "more")
    assert network.table("b")[:, 0].tolist() == [0.1, 0.2, 0.3]


@pytest.mark.parametrize("kind", ["CONSTANT", "ASSUME"])
def test_dne_captions_are_no_variables(load_text, kind):
    network = load_text("dne", DNE % f'node t {{ kind = {kind}; title = "May"; }};')
    assert list(network.variables) == ["a", "b"]


@pytest.mark.parametrize(
    ("declared", "encoding", "label"),
    [
        ("windows-1250", "cp1250", "Żółć"),
        ("GB2312", "gbk", "故障"),
        ("windows-1250", "utf-8-sig", "Żółć"),
        ("ISO-8859-1", "utf-8", "Żółć"),
        ("US-ASCII", "cp1252", "5 €"),
    ],
)
def test_xml_encodings(load_text, declared, encoding, label):
    drawn = f'<extensions><genie><node id="a"><name>{label}</name></node></genie></extensions>'
    text = f'<?xml version="1.0" encoding="{declared}"?>{xdsl("", drawn)[1]}'
    assert load_text("xdsl", text, encoding).variable("a").label == label


def test_a_file_with_no_tables_is_a_structure(load_text):
    network = load_text(
        "dne", "bnet n { node a {states = (x);}; node b {numstates = 2; parents = (a);}; };"
    )
    assert network.variable("b") == abduce.Variable("b", ["0", "1"], ["a"])


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ("label: fixobs; cost: fix = 20.00, observe = 1.00;", ("fault", ("y",), 1, 20)),
        ("label: fixunobs; cost: fix = 3;", ("fault", ("y",), None, 3)),
        ("label: unfixable;", ("fault", ("y",), None, None)),
        ("label: informational; cost: observe = 0.10;", ("test", (), 0.1, None)),
        ("label: problem;", ("test", (), None, None)),
        ("MS_label = fixobs; MS_cost_fix = 2;", ("fault", ("y",), None, 2)),
    ],
)
def test_dsc_labels_and_costs(load_text, attributes, expected):
    text = dsc("default: 1, 0;")[1].replace(
        "node a {", f"service {{ x: 1; }} node a {{ {attributes}"
    )
    a = load_text("dsc", text).variable("a")
    assert (a.role, a.faulty, a.observe_cost, a.repair_cost) == expected


def test_dsc_function_max_keeps_the_listed_rows(load_text):
    network = load_text(*dsc("function: max; (0, 0): .9, .1; (1, 0): .45, .55; (0, 1): .18, .82;"))
    assert isinstance(network.variable("c").table, abduce.NoisyMax)
    np.testing.assert_allclose(network.table("c")[..., 0], [[0.9, 0.18], [0.45, 0.9 * 0.5 * 0.2]])


def test_dsc_warns_of_a_cause_that_is_milder_than_the_leak(load_text):
    with pytest.warns(abduce.AbduceWarning, match="c: the row for a=y alone is milder"):
        network = load_text(*dsc("function: max; (0, 0): .9, .1; (1, 0): 0, 1; (0, 1): 1, 0;"))
    np.testing.assert_allclose(network.table("c")[..., 0], [[0.9, 0.9], [0, 0]])


def test_net_experience_becomes_counts(load_text):
    network = load_text(*net("data = (1 1 1 3 1 0 1 1); experience = ((2 8) (5 -1));"))
    assert network.variable("c").counts.tolist() == [[[1, 1], [2, 6]], [[5, 0], [0, 0]]]


def test_net_says_when_it_takes_a_table_as_uniform(load_text):
    with pytest.warns(abduce.AbduceWarning, match="no data for c"):
        assert (load_text(*net("")).table("c") == 0.5).all()


def test_net_intervals_name_empty_states_and_y_points_up(load_text):
    network = load_text(
        "net",
        """node a { states = ("low" ""); subtype = interval; state_values = (0 5 infinity);
                    position = (1 300); }
        discrete node b { states = ("" ""); subtype = boolean; position = (2 100); }
        potential (a) {} potential (b | a) {}""",
    )
    assert [(v.states, v.position) for v in network.variables.values()] == [
        (("low", "5 - infinity"), (1, 100)),
        (("false", "true"), (2, 300)),
    ]


@pytest.mark.parametrize(
    ("fields", "states"),
    [
        ("states = (x, y); functable = ((x, y), (#1, #0));", ("x", "y")),
        ("levels = (7, 3); functable = (7, 3.0, 3, 7);", ("7", "3")),
        (
            "discrete = FALSE; levels = (0, 5, INFINITY); functable = (0, 5, 9, 4.9);",
            ("0 to 5", "5 to INFINITY"),
        ),
        ('statetitles = ("a, b", "c"); functable = (#0, #1, #1, #0);', ("a, b", "c")),
    ],
)
def test_dne_function_tables(load_text, fields, states):
    c = load_text(*dne(fields)).variable("c")
    assert (c.states, c.deterministic) == (states, True)
    assert c.table.argmax(axis=-1).tolist() == [[0, 1], [1, 0]]


def test_dne_strings_run_over_lines(load_text):
    fields = 'states = (x); probs = (1, 1, 1, 1); title = "A \\\n\t\\"b\\"; //\\\n  \\| c";'
    assert load_text(*dne(fields)).variable("c").label == 'A "b"; // c'


def test_xdsl_roles_costs_and_submodels(load_text):
    node = """<noisymax id="c" diagtype="target"><state id="x" fault="true"/><state id="y"/>
        <parents>a b</parents><strengths>0 1 1 0</strengths>
        <parameters>.5 .5 0 1 .8 .2 0 1 .1 .9</parameters></noisymax>"""
    rest = """<observationcost><node id="c"><cost>12.5</cost></node></observationcost>
        <extensions><genie name="Pump"><submodel id="s"><name>Inner</name>
        <node id="c"><name>Seal &amp; shaft</name><position>10 20 30 60</position></node>
        </submodel></genie></extensions>"""
    network = load_text(*xdsl(node, rest))
    c = network.variable("c")
    assert (c.role, c.faulty, c.observe_cost) == ("fault", ("x",), 12.5)
    assert (network.name, c.label, c.position) == ("Pump", "Seal & shaft", (20, 40))
    np.testing.assert_allclose(network.table("c")[..., 1], [[0.45, 0.09], [0.9, 0.18]])


def test_xdsl_says_when_a_cost_depends_on_other_variables(load_text):
    cost = '<node id="b"><parents>a</parents><cost>1 3</cost></node>'
    with pytest.warns(abduce.AbduceWarning, match="b: its cost depends on a"):
        network = load_text(*xdsl("", f"<observationcost>{cost}</observationcost>"))
    assert network.variable("b").observe_cost == 3


@pytest.mark.parametrize(
    ("text", "findings"),
    [
        ("", {}),
        ("0\n", {}),
        ("1\n0\n", {}),
        ("1 3 0", {"3": "0"}),
        ("1\n1 3 0", {"3": "0"}),
        ("2 3 0 1 2", {"3": "0", "1": "2"}),
        ("1\r\n2\r\n 3 0\r\n 1 2\r\n", {"3": "0", "1": "2"}),
    ],
)
def test_both_layouts_of_findings(tmp_path, text, findings):
    (tmp_path / "a.evid").write_text(text)
    assert load_findings(tmp_path / "a.evid") == findings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2\n1 3 0\n1 4 1", "several cases"),
        ("2\n1 3 0\n0", "several cases"),
        ("2 3 0 3 1", "variable 3 is given two states"),
        ("1 3 0.5", "a state must be a whole number"),
    ],
)
def test_findings_that_are_unclear(tmp_path, text, message):
    (tmp_path / "a.evid").write_text(text)
    with pytest.raises(abduce.AbduceError, match=message):
        load_findings(tmp_path / "a.evid")
