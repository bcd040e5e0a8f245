import re

import numpy as np
import pytest
from playwright.sync_api import expect

import abduce
from abduce import Factor, FactorGraph, Network, NoisyMax, Variable
from abduce.diagnosis.case import Case
from abduce.diagnosis.repair import plan_repairs

from support.models import YES_NO, chain

expect.set_options(timeout=20_000)

MARKUP = "<img src=x onerror=alert(1)></text><script>alert(2)</script>&amp;"
BROKEN_PUMP = {
    "vp": "yes",
    "wv": "yes",
    "hp": "no",
    "me": "no",
    "ta": "no",
    "lo": "yes",
    "ls": "yes",
}
DEAD_PUMP_SEEN = (
    Case().observe("ta", "no").observe("lo", "yes").observe("wv", "yes").observe("dp", "yes")
)
LAMP = Network(
    [
        Variable("bulb", ["no", "yes"], table=[0.9, 0.1], label="Bulb blown", role="fault"),
        Variable("lit", ["no", "yes"], ["bulb"], [[0, 1], [1, 0]], label="It is lit", role="test"),
        Variable("warm", ["no", "yes"], ["bulb"], [[0.2, 0.8], [1, 0]], role="test"),
        Variable("old", ["no", "yes"], ["bulb"], [[0.6, 0.4], [0.2, 0.8]], role="test"),
    ]
)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def state(page, variable, position):
    return page.locator(f'.node[data-name="{variable}"] .state').nth(position)


def case_of(page):
    return Case.from_token(re.search(r"case=([\w-]+)", page.url)[1])


def leader(page):
    return page.locator(".faults li > button").first


def answer_until_the_verdict(page, coffee, answer):
    """Answer as a machine with a dead pump would."""
    names = {f"{variable.title}?": name for name, variable in coffee.variables.items()}
    asked = page.locator(".asked")
    while (question := asked.inner_text()) in names:
        answer(BROKEN_PUMP[names[question]])
        expect(asked).not_to_have_text(question)
    expect(asked).to_have_text("Pump dead")
    findings = {event.variable: event.state for event in case_of(page).events}
    expected = abduce.SumProduct(coffee).marginals(findings)["dp"]["yes"]
    expect(leader(page)).to_contain_text(f"{expected:.1%}")


def test_a_diagnosis_by_mouse_from_the_start_page(visit, examples):
    page = visit()
    page.get_by_role("link", name="coffee").click()
    answer_until_the_verdict(page, examples["coffee"], lambda state: press(page, state))
    expect(page.locator(".why")).to_contain_text('"Pump can be heard: no" speaks')


def test_a_diagnosis_by_keyboard(visit, examples):
    page = visit("#model=coffee")

    def tab_to(name):
        for _ in range(60):
            if page.evaluate("document.activeElement.textContent") == name:
                return page.keyboard.press("Enter")
            page.keyboard.press("Tab")
        pytest.fail(f"the keyboard cannot reach {name}")

    answer_until_the_verdict(page, examples["coffee"], tab_to)
    expect(page.locator(".question :focus")).to_have_text("Undo")


def test_following_the_repair_plan_to_the_cure(visit, examples):
    page = visit("#model=coffee&service=150")
    page.get_by_label("Symptom").select_option("Espresso is hot and tasty: no")
    plan = plan_repairs(abduce.Engine(examples["coffee"]), Case().observe("ta", "no"), "ta", 150)
    expect(page.locator(".total strong")).to_have_text(f"{round(plan.expected_cost, 2):g}")
    page.goto(page.url.replace(case_of(page).to_token(), DEAD_PUMP_SEEN.to_token()))
    expect(page.locator(".question")).to_contain_text("Repair nextPump dead")
    press(page, "Repair done")
    expect(page.locator(".faults li", has_text="Pump dead").last).to_contain_text("repaired0%")
    page.get_by_label("Another test").select_option("ta")
    press(page, "yes")
    expect(page.locator(".asked")).to_have_text("The symptom is cured")
    assert case_of(page) == DEAD_PUMP_SEEN.repair("dp").observe("ta", "yes")


def test_skip_undo_reload_back_and_download(visit, tmp_path):
    start = Case().observe("hp", "no").observe("ta", "no")
    page = visit(f"#model=coffee&case={start.to_token()}")
    expect(leader(page)).to_have_text("Pump dead54.9%")
    asked = page.locator(".asked")
    first = asked.inner_text()
    press(page, "Skip")
    expect(asked).not_to_have_text(first)
    second = asked.inner_text()
    page.reload()
    expect(asked).to_have_text(second)
    press(page, "Undo")
    expect(asked).to_have_text(first)
    assert case_of(page) == start
    page.go_back()
    expect(asked).to_have_text(second)
    with page.expect_download() as saved:
        press(page, "Download")
    assert Case.load(saved.value.path()) == case_of(page) == start.skip("vp")
    page.emulate_media(media="print")
    expect(page.locator(".question")).to_be_hidden()
    expect(page.locator(".history")).to_contain_text("Pump can be heard")
    page.goto(page.url[:-3])
    expect(page.get_by_role("alert")).to_contain_text("damaged or cut short")


def test_a_clash_is_named_and_withdrawn_without_losing_the_case(visit):
    start = Case().observe("old", "yes").observe("lit", "no")
    page = visit(f"#case={start.to_token()}", {"lamp": LAMP})
    page.get_by_label("Another test").select_option("warm")
    press(page, "yes")
    expect(page.locator(".clash li span")).to_have_text(["It is lit: no", "warm: yes"])
    press(page, "Withdraw It is lit: no")
    expect(leader(page)).to_have_text("Bulb blown0%")
    assert case_of(page) == Case().observe("old", "yes").observe("warm", "yes")


def test_the_network_updates_on_a_click_and_can_be_searched_and_moved(visit):
    page = visit("#model=coffee&view=network")
    state(page, "hp", 1).click()
    state(page, "hp", 0).click()
    state(page, "ta", 0).click()
    expect(state(page, "dp", 1)).to_contain_text("54.9%")
    state(page, "hp", 0).click()
    expect(state(page, "hp", 0)).not_to_contain_text("seen")
    before = state(page, "dp", 1).bounding_box()
    state(page, "dp", 1).drag_to(state(page, "gw", 1), steps=5)
    assert state(page, "dp", 1).bounding_box()["y"] > before["y"] + 20
    assert case_of(page) == Case().observe("ta", "no")
    page.get_by_label("Find a variable").fill("makes esp")
    page.keyboard.press("Enter")
    expect(page.locator(".panel tbody tr").nth(2)).to_have_text("yesno0.09910.9009")
    page.get_by_label("Show").select_option("Neighbours")
    expect(page.locator(".node")).to_have_count(4)


def test_stepping_through_pearls_messages(visit):
    case = Case().observe("holmes", "yes").to_token()
    page = visit(f"#model=wet-grass&view=network&messages=pearl&case={case}")
    for _ in range(5):
        press(page, "Next")
    expect(page.locator(".messages")).to_contain_text("message 6 of 6")
    expect(page.locator(".overlay text")).to_have_text(["from", "to"])
    expect(state(page, "watson", 1)).to_contain_text("78.8%")


def test_uploading_a_structure_then_fitting_evaluating_and_downloading(visit, tmp_path):
    structure = [
        Variable(v.name, v.states, v.parents, role=v.role) for v in LAMP.variables.values()
    ]
    abduce.save(Network(structure), tmp_path / "lamp.toml")
    cases = abduce.sample(LAMP, 200, seed=3)
    cases.write_csv(tmp_path / "log.csv")
    page = visit()
    page.set_input_files(".own input", tmp_path / "log.csv")
    expect(page.get_by_role("alert")).to_contain_text("log.csv: the name must end in")
    page.set_input_files(".own input", tmp_path / "lamp.toml")
    page.set_input_files(".fit input", tmp_path / "log.csv")
    with page.expect_download() as saved:
        press(page, "Download lamp-fitted")
    saved.value.save_as(file := tmp_path / saved.value.suggested_filename)
    blown = (cases["bulb"] == "yes").sum()
    assert abduce.load(file).table("bulb")[1] == pytest.approx((blown + 1) / 202)
    page.get_by_role("link", name="Open the fitted model").click()
    expect(page.locator(".interval")).to_have_count(1)
    page.get_by_role("link", name="Files").click()
    page.set_input_files(".evaluate input", tmp_path / "log.csv")
    expect(page.locator(".evaluate")).to_contain_text(f"Replayed 200 cases, {blown} with a fault")


def test_markup_in_a_model_stays_text(visit):
    fault, test, states = f"{MARKUP}/?#", "__proto__", ["très", MARKUP]
    model = Network(
        [
            Variable(fault, states, table=[0.5, 0.5], label=MARKUP),
            Variable(test, states, [fault], [[0.9, 0.1], [0.2, 0.8]], label=MARKUP),
        ]
    )
    page = visit("#view=troubleshoot", {MARKUP.replace("/", ""): model})
    press(page, f"Add {MARKUP}")
    expect(page.locator(".asked")).to_have_text(f"{MARKUP}?")
    press(page, "très")
    expect(leader(page)).to_have_text(f"{MARKUP}: {MARKUP}18.2%")
    assert case_of(page) == Case().observe(test, "très")
    expect(page.locator("main img, main script")).to_have_count(0)
    page.get_by_role("link", name="Network").click()
    page.locator(".node .heading").last.click()
    expect(page.locator(".panel th")).to_have_text([fault, *states])
    expect(page.locator("main img, main script")).to_have_count(0)


def test_a_test_with_many_states_is_answered_from_a_menu(visit):
    codes = [f"code {number}" for number in range(200)]
    part = Variable("part", codes, table=np.full(200, 1 / 200), role="fault", faulty=codes[1:])
    shown = Variable("shown", codes, ["part"], np.eye(200), role="test")
    page = visit("", {"codes": Network([part, shown])})
    press(page, "Answer")
    page.get_by_label("Answer").select_option("code 150")
    leader(page).click()
    expect(page.locator(".why")).to_be_visible()
    press(page, "Answer")
    expect(page.locator(".asked")).to_have_text("part: code 150")
    assert case_of(page) == Case().observe("shown", "code 150")
    page.get_by_role("link", name="Network").click()
    state(page, "shown", 199).click()
    expect(state(page, "part", 199)).to_contain_text("100%")


def test_a_noisy_or_of_many_causes_opens_legibly_and_shows_its_parameters(visit):
    chances = {f"c{number}": 0.8 for number in range(100)}
    causes = [Variable(name, YES_NO, table=[0.99, 0.01]) for name in chances]
    effect = Variable("e", YES_NO, chances, NoisyMax(chances, leak=0.25))
    page = visit("#variable=e", {"or": Network([*causes, effect])})
    rows = page.locator(".panel tbody tr")
    expect(rows.nth(0)).to_have_text("any other0.75000.2500")
    expect(rows.nth(2)).to_have_text("c0: yes0.20000.8000")
    expect(state(page, "e", 1)).to_be_in_viewport()
    assert state(page, "e", 1).bounding_box()["height"] > 15


def test_a_leader_that_is_more_likely_wrong_than_right_is_no_verdict(visit):
    fault = Variable("f", list("abc"), table=[0.4, 0.3, 0.3], role="fault", faulty=list("abc"))
    useless = Variable("t", YES_NO, table=[0.5, 0.5], role="test")
    page = visit("", {"vague": Network([fault, useless])})
    expect(page.locator(".question")).to_contain_text("Best guessf: a40.0% likely")


def test_a_refused_drawing_leaves_no_other_in_its_place(visit):
    page = visit("", {"chain": chain(2001)})
    expect(page.locator(".node")).to_have_count(2)
    page.get_by_label("Show").select_option("Whole network")
    expect(page.get_by_role("alert")).to_contain_text("at most 2,000 variables")
    expect(page.locator(".node")).to_have_count(0)
    page.go_back()
    expect(page.locator(".node")).to_have_count(2)


def test_a_markov_network_is_offered_no_troubleshooting(visit):
    graph = FactorGraph([Factor({"a": [0, 1], "b": [0, 1]}, [[0, 3], [2, 2]])])
    page = visit("#view=troubleshoot", {"m": graph})
    expect(state(page, "a", 0)).to_contain_text("42.9%")
    expect(page.locator("nav a")).to_have_text(["Network", "Files"])


def test_nothing_spills_over_a_phones_edge(visit, examples, tmp_path):
    page = visit(f"#model=coffee&case={Case().observe('ta', 'no').to_token()}")
    page.set_viewport_size({"width": 340, "height": 640})
    for view, content in (("Troubleshoot", ".faults"), ("Network", ".node"), ("Files", ".save")):
        page.get_by_role("link", name=view).click()
        expect(page.locator(content).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 340
    abduce.sample(examples["coffee"], 300).write_csv(tmp_path / "log.csv")
    page.set_input_files(".evaluate input", tmp_path / "log.csv")
    by_fault = page.locator(".scroller", has_text="most often mistaken for")
    assert by_fault.evaluate("table => table.scrollWidth === table.clientWidth")
