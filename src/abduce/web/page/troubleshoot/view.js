// The Troubleshoot view: a question, the faults, the repair plan and the case so far.

import { ask, latestOnly } from "../api.js";
import { asDocument } from "../case.js";
import { fill, html } from "../dom.js";
import { refusal } from "../notices.js";
import { faultsCard } from "./faults.js";
import { historyCard } from "./history.js";
import { planCard, planOptions } from "./plan.js";
import { questionCard } from "./question.js";
import { faultyStates, rolesCard } from "./roles.js";

function doubt({ sentence }) {
  const heading = html("h2", {}, "Hard to believe");
  return html("section.notice.doubt", { role: "status" }, heading, html("p", {}, sentence));
}

export function troubleshootView(model) {
  const { hasFaults } = model;
  const [left, right] = [html("div.column"), html("div.column")];
  const element = html("div.page.troubleshoot", {}, left, right);
  const [latest, latestReasons] = [latestOnly(), latestOnly()];
  let here, faults, report, error, waiting;
  // The visitor's choices that are no part of the case. Until they choose, the leader is open.
  let [chosenTest, opened, all] = [null, {}, false];

  // Until the reply comes, a quick second click would answer the same question again.
  element.addEventListener("click", (event) => waiting && event.stopPropagation(), true);

  function diagnose(more) {
    const roles = hasFaults ? {} : { faults: faultyStates(faults) };
    return ask(model.id, "diagnose", { case: asDocument(here.events), ...roles, ...more });
  }

  function render() {
    if (waiting) return;
    const { events } = here;
    fill(
      left,
      error && refusal(error, model, events),
      report?.conflict && doubt(report.conflict),
      report && [
        questionCard(model, report, here, chosenTest, chooseTest),
        planCard(model, here, report),
      ],
      !hasFaults && rolesCard(model, faults),
    );
    renderFaults();
  }

  /** This leaves the other column alone, where an answer or a price may be half entered. */
  function renderFaults() {
    if (waiting) return;
    const { events } = here;
    fill(
      right,
      report && faultsCard(model, report, events, { open, all, showAll }),
      historyCard(model, events),
    );
  }

  function chooseTest(name) {
    chosenTest = name;
    render();
  }

  function showAll() {
    all = true;
    renderFaults();
  }

  /** A part that cannot be had leaves the rest of the report standing. */
  const optional = (part, more) =>
    diagnose(more).catch(({ message }) => ({ omitted: { [part]: message } }));

  function add(part, reply) {
    report = {
      ...report,
      [part]: reply[part],
      omitted: { ...report.omitted, [part]: reply.omitted?.[part] },
    };
  }

  async function open(fault) {
    opened = fault;
    add("why", await latestReasons(fault ? optional("why", { parts: [], why: [fault] }) : {}));
    renderFaults();
  }

  async function fetchReport() {
    const why = opened && here.events.length > 0 ? [opened] : [];
    const options = planOptions(model, here);
    const quick = diagnose({ parts: ["advice", "tests", "no_fault", "conflict"], why });
    const plan = options ? optional("repair_plan", { ...options, parts: ["repair_plan"] }) : {};
    const replies = await latest(Promise.all([quick, plan]));
    report = replies[0];
    add("repair_plan", replies[1]);
  }

  async function update(next) {
    if (next.faults !== here?.faults) opened = {};
    [here, faults] = [next, JSON.parse(next.faults ?? "[]")];
    [report, error, chosenTest, waiting] = [null, null, null, true];
    element.classList.add("waiting");
    latestReasons(null);
    try {
      await (hasFaults || faults.length > 0 ? fetchReport() : latest(null));
    } catch (refused) {
      error = refused;
    }
    waiting = false;
    element.classList.remove("waiting");
    render();
    if (report && model.learned) {
      // These take many draws, so the next question does not wait for them.
      add("intervals", await latest(optional("intervals", {})));
      renderFaults();
    }
  }

  return { element, update };
}
