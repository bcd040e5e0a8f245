// The Troubleshoot view: a question, the faults, the case so far and the repair plan.

import { ask, latestOnly } from "../api.js";
import { asDocument } from "../case.js";
import { fill, html } from "../dom.js";
import { refusal } from "../notices.js";
import { faultsCard } from "./faults.js";
import { historyCard } from "./history.js";
import { planCard, planOptions } from "./plan.js";
import { questionCard } from "./question.js";
import { faultyStates, rolesCard } from "./roles.js";

const QUICK_PARTS = ["tests", "no_fault", "conflict"];

function doubt({ sentence }) {
  return html("section.notice.doubt", { role: "status" }, html("h2", {}, "Hard to believe"), html("p", {}, sentence));
}

export function troubleshootView(model) {
  const [left, right] = [html("div.column"), html("div.column")];
  const element = html("div.page.troubleshoot", {}, left, right);
  // Until the answer comes, a quick second click would answer the same question again.
  let waiting = false;
  element.addEventListener("click", (event) => waiting && event.stopPropagation(), { capture: true });
  const [latest, latestReasons] = [latestOnly(), latestOnly()];
  let here, faults, question, report, error, plan, chosenTest, opened, allFaults;

  const diagnose = (more) => ask(model.id, "diagnose", { ...question, ...more });

  function render() {
    const { events } = here;
    const choices = { open, all: allFaults, showAll: () => ((allFaults = true), render()) };
    const choose = (name) => ((chosenTest = name), render());
    fill(
      left,
      error && refusal(error, model, events),
      report?.conflict && doubt(report.conflict),
      report && questionCard(model, report, events, chosenTest, choose),
      historyCard(model, events),
      model.summary.roles.fault.length === 0 && rolesCard(model, faults),
    );
    fill(right, report && [faultsCard(model, report, events, choices), planCard(model, here, plan)]);
  }

  async function open(fault) {
    opened = fault;
    const { why } = await latestReasons(fault ? diagnose({ parts: [], why: [fault] }).catch(() => ({})) : {});
    report &&= { ...report, why };
    render();
  }

  /** The intervals and the plan can take a while, so the next question does not wait for them. */
  async function addSlowParts() {
    const options = planOptions(model, here);
    try {
      const whole = await latest(diagnose(options));
      report = { ...whole, why: report.why };
      plan = { steps: whole.repair_plan, trouble: whole.omitted.repair_plan };
    } catch (refused) {
      plan = { trouble: refused.message };
    }
    render();
  }

  async function update(next) {
    if (next.faults !== here?.faults) opened = undefined;
    [here, faults, chosenTest] = [next, JSON.parse(next.faults ?? "[]"), null];
    question = { case: asDocument(here.events), faults: faults.length ? faultyStates(faults) : null };
    const why = opened === null || here.events.length === 0 ? [] : [opened ?? {}];
    waiting = true;
    latestReasons(null);
    try {
      const ready = faults.length > 0 || model.summary.roles.fault.length > 0;
      [report, error] = [await latest(ready ? diagnose({ parts: QUICK_PARTS, why }) : null), null];
    } catch (refused) {
      [report, error] = [null, refused];
    }
    waiting = false;
    plan = { ...plan, stale: true };
    render();
    if (report) await addSlowParts();
  }

  return { element, update };
}
