// Choosing the faults, for a model that does not say which they are.

import { go } from "../address.js";
import { button, card, fill, html, menu } from "../dom.js";

/** `faults` holds pairs of a variable and a faulty state. */
export function rolesCard(model, faults) {
  const keep = (pairs) => go({ faults: pairs.length ? JSON.stringify(pairs) : null });
  const states = html("div.chips");
  function offer(name) {
    const left = model
      .variable(name)
      .states.filter((s) => !faults.some(([v, t]) => v === name && t === s));
    fill(
      states,
      left.map((state) => button(`Add ${state}`, () => keep([...faults, [name, state]]))),
    );
  }
  const line = ([name, state], position) =>
    html(
      "li",
      {},
      html("span", {}, `${model.title(name)}: ${state}`),
      button("Remove", () => keep(faults.toSpliced(position, 1)), { class: "quiet" }),
    );
  const { name } = model.variable(faults.at(-1)?.[0]) ?? model.variables[0];
  offer(name);
  return card(
    "roles",
    "What counts as a fault",
    html(
      "p",
      {},
      'This model marks no faults. Choose their states here, or write role = "fault" in its file.',
    ),
    faults.length > 0 && html("ul.rows", {}, faults.map(line)),
    menu(
      "Variable",
      model.variables.map((variable) => [variable.name, variable.title]),
      name,
      offer,
    ),
    states,
  );
}

/** The pairs as the server takes them. */
export function faultyStates(faults) {
  const groups = Map.groupBy(faults, ([name]) => name);
  return Object.fromEntries(
    [...groups].map(([name, pairs]) => [name, pairs.map(([, state]) => state)]),
  );
}
