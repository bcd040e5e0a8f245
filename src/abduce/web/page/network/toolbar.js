// The controls above the graph.

import { go, undo } from "../address.js";
import { button, fill, html, menu } from "../dom.js";

const MOST_TRACED = 100;
const SCOPES = [
  ["all", "Whole network"],
  ["1", "Neighbours"],
  ["2", "Within 2 steps"],
  ["3", "Within 3 steps"],
];
const METHODS = [
  ["", "No messages"],
  ["sum-product", "Sum-product"],
  ["pearl", "Pearl's messages"],
];

function searchBox(model, find) {
  function onchange({ target }) {
    const text = target.value.trim().toLowerCase();
    const words = (variable) => [variable.name.toLowerCase(), variable.title.toLowerCase()];
    const found =
      model.variable(target.value) ??
      model.variables.find((variable) => words(variable).includes(text)) ??
      model.variables.find((variable) => words(variable).some((word) => word.includes(text)));
    target.setCustomValidity(found ? "" : "No variable has that in its name or label.");
    if (!found) target.reportValidity();
    else if (text) find(found.name);
  }
  const label = "Find a variable";
  return [
    html("input", {
      type: "search",
      list: "variables",
      placeholder: label,
      "aria-label": label,
      onchange,
    }),
    html(
      "datalist",
      { id: "variables" },
      model.variables.map((v) => html("option", { value: v.name }, v.title)),
    ),
  ];
}

export function toolbar(model, find) {
  const controls = html("div.actions");
  const element = html("div.toolbar", {}, searchBox(model, find), controls);
  function update({ events, messages = "" }, scope) {
    const methods = METHODS.slice(0, model.directed ? 3 : 2);
    const disabled = events.length === 0;
    fill(
      controls,
      menu("Show", SCOPES, scope, (value) => go({ scope: value })),
      model.variables.length <= MOST_TRACED &&
        menu("Messages", methods, messages, (value) => go({ messages: value || null })),
      button("Undo", undo, { disabled, "data-key": "undo" }),
      button("Clear", () => go({ events: [] }), { disabled, "data-key": "clear" }),
    );
  }
  return { element, update };
}
