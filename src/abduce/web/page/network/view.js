// The Network view: the graph with a posterior in each box.

import { go, place } from "../address.js";
import { ask, latestOnly, read } from "../api.js";
import { asDocument } from "../case.js";
import { button, fill, html } from "../dom.js";
import { refusal } from "../notices.js";
import { Graph } from "./graph.js";
import { Messages } from "./messages.js";
import { Panel } from "./panel.js";
import { toolbar } from "./toolbar.js";
import { Viewport } from "./viewport.js";

const MOST_SHOWN_AT_FIRST = 250;

export function networkView(model) {
  const actions = { select: (variable) => go({ variable }), find, toggle };
  const [viewport, panel, messages] = [
    new Viewport(),
    new Panel(model, actions),
    new Messages(model),
  ];
  const [tools, notice, latest] = [toolbar(model, find), html("div.trouble"), latestOnly()];
  let [graph, drawn, sought, findings] = [null, null, null, new Map()];

  function find(variable) {
    if (graph?.node(variable)) viewport.reveal(graph.node(variable));
    sought = variable;
    go({ variable });
  }

  function toggle(name, state) {
    const { events } = place();
    const last = events.findLastIndex((event) => event.observed === name);
    // A finding from before a repair stays if the server says that it is about the old machine.
    const current =
      last >= 0 && (findings.has(name) || !events.slice(last).some((e) => "repaired" in e));
    const kept = current ? events.toSpliced(last, 1) : events;
    go({
      events: current && events[last].state === state ? kept : [...kept, { observed: name, state }],
    });
  }

  async function redraw(part, focus) {
    const key = JSON.stringify(part);
    if (key === drawn) return;
    const layout = await latest(read(model.id, "layout", part)).catch((error) => {
      [graph, drawn] = [null, null]; // The last drawing would pass for the one that was refused.
      viewport.clear();
      throw error;
    });
    [graph, drawn] = [new Graph(model, layout, actions), key];
    viewport.show(graph.element, layout, graph.node(focus));
    if (graph.node(sought)) viewport.reveal(graph.node(sought));
  }

  async function update(here) {
    const { events } = here;
    const scope = here.scope ?? (model.variables.length > MOST_SHOWN_AT_FIRST ? "1" : "all");
    const around = (model.variable(here.variable) ?? model.variables[0]).name;
    const variable = scope === "all" ? here.variable : around;
    tools.update(here, scope);
    let answer;
    try {
      await redraw(scope === "all" ? {} : { around, steps: scope }, around);
      const targets = scope === "all" ? null : graph.layout.nodes.map((node) => node.name);
      answer = await latest(ask(model.id, "query", { case: asDocument(events), targets }));
      fill(notice);
    } catch (error) {
      fill(notice, refusal(error, model, events));
    }
    sought = null;
    const observed = events
      .filter((event) => "observed" in event)
      .map((e) => [e.observed, e.state]);
    findings = new Map(answer ? Object.entries(answer.findings) : observed);
    panel.show(variable, scope !== "all", answer?.marginals, findings);
    if (!graph) return;
    graph.paint(answer?.marginals, findings);
    graph.select(variable);
    await messages.update(answer && here.messages, events, graph);
  }

  const zoom = html(
    "div.zoom",
    {},
    button("+", () => viewport.zoom(1.4), { "aria-label": "Zoom in" }),
    button("−", () => viewport.zoom(1 / 1.4), { "aria-label": "Zoom out" }),
    button("Fit", () => viewport.fit()),
  );
  const canvas = html("div.canvas", {}, viewport.element, zoom);
  const side = html("aside", { "aria-label": "Details" }, notice, panel.element);
  const workspace = html("div.workspace", {}, tools.element, canvas, messages.element);
  return { element: html("div.network", {}, workspace, side), update };
}
