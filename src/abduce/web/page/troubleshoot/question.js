// What to do now: the plan's next step, or else the most telling test, or else the verdict.

import { record, undo } from "../address.js";
import { button, card, html, menu } from "../dom.js";
import { amount, percent, sentence } from "../words.js";

const MOST_BUTTONS = 12;
const PLANNED = "the plan's next step";

/** `choices` holds pairs of a text and the event that choosing it records. */
function answers(label, choices) {
  const primary = (text, i, onclick) =>
    button(text, onclick, { class: "primary", "data-key": `answer ${i}` });
  const group = (...controls) =>
    html("div.answers", { role: "group", "aria-label": label }, controls);
  if (choices.length <= MOST_BUTTONS)
    return group(choices.map(([text, event], i) => primary(text, i, () => record(event))));
  // A menu changes with each key that is typed, so the answer waits for the button.
  const list = menu("Answer", [["", "Choose…"], ...choices.map(([text], i) => [i, text])]);
  list.required = true;
  return group(
    list,
    primary("Answer", 0, () => list.reportValidity() && record(choices[list.value][1])),
  );
}

function asking(model, { variable, label, cost, bits }, symptom) {
  const choices = model
    .variable(variable)
    .states.map((state) => [state, { observed: variable, state }]);
  const worth = bits == null ? PLANNED : `${amount(bits)} bits of information`;
  return {
    title: "Check next",
    text: label.endsWith("?") ? label : `${label}?`,
    remark: `Cost ${amount(cost)} · ${worth}`,
    controls: answers(label, choices),
    skip: variable !== symptom && { skipped: variable },
  };
}

function following(model, step, symptom) {
  const { action, variable, label, cost } = step;
  if (action === "done") return { title: "Done", text: "The symptom is cured" };
  const remark = `Cost ${amount(cost)} · ${PLANNED}`;
  if (action === "service") return { title: "Do next", text: "Call for service", remark };
  if (action !== "repair") return asking(model, step, symptom);
  const controls = answers(label, [["Repair done", { repaired: variable }]]);
  return { title: "Repair next", text: label, remark, controls, skip: { declined: variable } };
}

function verdict({ faults: [leader], no_fault: none }) {
  const [text, p] =
    none > leader.probability ? ["No modelled fault", none] : [leader.label, leader.probability];
  const title = p > 0.5 ? "Verdict" : "Best guess";
  return { title, text, remark: `${percent(p)} likely. No more tests are advised.` };
}

function nextAction(model, report, symptom, chosen) {
  const { tests, repair_plan: plan, advice, omitted } = report;
  const asked = chosen ?? (plan ? null : advice?.step?.variable);
  const test = tests?.find(({ variable }) => variable === asked);
  if (test) return asking(model, test, symptom);
  if (plan) return following(model, plan.next, symptom);
  if (advice) return verdict(report);
  return { title: "Check next", text: "No advice", remark: sentence(omitted.advice) };
}

/** `chosen` names a test to ask about in place of the advised one, and `choose` sets it. */
export function questionCard(model, report, { events, symptom }, chosen, choose) {
  const { title, text, remark, controls, skip } = nextAction(model, report, symptom, chosen);
  const tests = (report.tests ?? []).map(({ variable, label }) => [variable, label]);
  return card(
    "question",
    title,
    html("p.asked", {}, text),
    remark && html("p.muted", {}, remark),
    controls,
    html(
      "div.actions",
      {},
      skip && button("Skip", () => record(skip), { "data-key": "skip" }),
      button("Undo", undo, { disabled: events.length === 0, "data-key": "undo" }),
      tests.length > 0 && menu("Another test", [["", "Another test…"], ...tests], "", choose),
    ),
  );
}
