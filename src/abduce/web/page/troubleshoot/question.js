// The next question, or the verdict when no question is worth asking.

import { record, undo } from "../address.js";
import { button, card, html, menu } from "../dom.js";
import { amount, percent } from "../words.js";

// The same rule for stopping that `evaluate` scores.
const CONFIDENCE = 0.95;
const LEAST_BITS_PER_COST = 0.01;

function asking(model, { variable, label, cost, bits }) {
  const answer = (state, position) =>
    button(state, () => record({ observed: variable, state }), { class: "primary", "data-key": `answer ${position}` });
  return [
    html("p.asked", { "aria-live": "polite" }, label.endsWith("?") ? label : `${label}?`),
    html("p.muted", {}, `Costs ${amount(cost)}, and should tell ${amount(bits)} bits about the faults.`),
    html("div.answers", { role: "group", "aria-label": label }, model.variable(variable).states.map(answer)),
  ];
}

function verdict({ faults: [leader], no_fault: none }) {
  const [label, p] = none > leader.probability ? ["No modelled fault", none] : [leader.label, leader.probability];
  const why = p >= CONFIDENCE ? "That is enough to act on." : "No test that is left is worth its cost.";
  return [html("p.asked", {}, label), html("p", {}, html("strong", {}, `${percent(p)} likely.`), ` ${why}`)];
}

/** `chosen` names a test to ask about in place of the best one, and `choose` sets it. */
export function questionCard(model, report, events, chosen, choose) {
  const tests = report.tests ?? [];
  const repaired = events.some((event) => "repaired" in event);
  const settled = report.faults[0].probability >= CONFIDENCE;
  const best = settled ? undefined : tests.find((test) => test.bits > LEAST_BITS_PER_COST * test.cost);
  const test = tests.find(({ variable }) => variable === chosen) ?? best;
  const others = tests.filter((other) => other !== test).map(({ variable, label }) => [variable, label]);
  return card(
    "question",
    test ? "Check next" : repaired ? "Verdict, after repairs" : "Verdict",
    report.tests ? (test ? asking(model, test) : verdict(report)) : html("p", {}, report.omitted.tests),
    html(
      "div.actions",
      {},
      test && button("Skip", () => record({ skipped: test.variable }), { "data-key": "skip" }),
      button("Undo", undo, { disabled: events.length === 0, "data-key": "undo" }),
      others.length > 0 && menu("Another test", [["", "Another test…"], ...others], "", choose),
    ),
  );
}
