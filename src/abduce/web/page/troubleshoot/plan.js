// The repair plan: what it is to cure, its steps and its expected cost.

import { go } from "../address.js";
import { card, folded, html, menu } from "../dom.js";
import { amount, counted, percent, sentence } from "../words.js";

const FIRST_FEW = 4;
const DEEDS = { test: "Check", inspect: "Inspect", repair: "Repair" };

function serviceCost(model, { service }) {
  const allRepairs = model.variables.reduce((sum, { repair_cost: cost }) => sum + (cost ?? 0), 0);
  return Number(service ?? allRepairs.toPrecision(12)); // Or 0.1 and 0.2 would not make 0.3.
}

/** What the address asks of the plan, as the server takes it. Null until it names a symptom. */
export function planOptions(model, here) {
  if (here.symptom == null) return null;
  return { symptom: { [here.symptom]: here.state }, service_cost: serviceCost(model, here) };
}

function fields(model, here) {
  const visible = model.variables.filter(({ role }) => role === "test" || role == null);
  const pairs = visible.flatMap(({ name, states }) => states.map((state) => [name, state]));
  const options = pairs.map(([name, state], i) => [String(i), `${model.title(name)}: ${state}`]);
  const current = pairs.findIndex(
    ([name, state]) => name === here.symptom && state === here.state,
  );
  function chooseSymptom(position) {
    const [symptom, state] = pairs[position] ?? [];
    const isNews = symptom != null && !here.events.some((event) => event.observed === symptom);
    const events = isNews ? [...here.events, { observed: symptom, state }] : here.events;
    go({ symptom, state, events });
  }
  const price = html("input", {
    type: "number",
    min: 0,
    step: "any",
    value: serviceCost(model, here),
    "data-key": "service",
    onchange: () => price.reportValidity() && go({ service: price.value || null }),
  });
  return html(
    "div.fields",
    {},
    html(
      "label.muted",
      {},
      "Symptom",
      menu("Symptom", [["", "None chosen"], ...options], String(current), chooseSymptom),
    ),
    html("label.muted", {}, "Service call price", price),
  );
}

function step({ action, label, cost, assumes }, position) {
  const deed = action === "service" ? "Call for service" : `${DEEDS[action]}: ${label}`;
  const condition = assumes != null && html("span.muted", {}, `, and if ${assumes}:`);
  const text = html("span", {}, html("span.ordinal", {}, position + 1), deed, condition);
  return html("li", {}, text, html("span.number", {}, amount(cost)));
}

function steps(plan) {
  const { exact, bounds, fault_remains: remains } = plan;
  const doubt = bounds
    ? `between ${bounds.map(amount).join(" and ")}`
    : "from a sample of machines";
  const remarks = [
    !exact && `The cost is an estimate, ${doubt}.`,
    remains != null &&
      `Chance that a fault remains after the cure: ${exact ? "" : "about "}${percent(remains)}.`,
  ];
  const first = plan.sequence.map(step);
  const rest = first.splice(FIRST_FEW);
  const total = html("strong", {}, amount(plan.expected_cost));
  return [
    plan.next.action !== "done" && [
      html("ol.rows", {}, first),
      folded(counted(rest.length, "later step"), html("ol.rows", {}, rest)),
      html("p.total", {}, exact ? "Expected cost" : "Estimated cost", total),
    ],
    html("p.muted", {}, remarks.filter(Boolean).join(" ")),
  ];
}

export function planCard(model, here, { repair_plan: plan, omitted }) {
  if (model.variables.every((variable) => variable.repair_cost == null)) return null;
  const absence = omitted.repair_plan ?? "Choose a symptom to be led through its cheapest cure";
  return card(
    "plan",
    "Repair plan",
    fields(model, here),
    plan ? steps(plan) : html("p", {}, sentence(absence)),
  );
}
