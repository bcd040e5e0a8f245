// What the page says when the server refuses.

import { withdraw } from "./address.js";
import { variableOf } from "./case.js";
import { button, html } from "./dom.js";
import { seen, sentence } from "./words.js";

export function failure(error, ...actions) {
  return html(
    "section.notice.failure",
    { role: "alert" },
    html("h2", {}, "That did not work"),
    html("p", {}, sentence(error.message)),
    actions.length > 0 && html("div.actions", {}, actions),
  );
}

/** The findings that cannot all be true, each ready to be withdrawn. The rest of the case stays. */
function clash(error, model, events) {
  const line = (position) => {
    const text = `${model.title(variableOf(events[position]))}: ${seen(events[position].state)}`;
    const attributes = { "aria-label": `Withdraw ${text}`, "data-key": `clash ${position}` };
    return html(
      "li",
      {},
      html("span", {}, text),
      button("Withdraw", () => withdraw(position), attributes),
    );
  };
  return html(
    "section.notice.clash",
    { role: "alert" },
    html("h2", {}, error.events.length > 1 ? "These findings clash" : "This finding is impossible"),
    html("p", {}, "The model rules this out. Check again, and withdraw the one that is wrong."),
    html("ul.rows", {}, error.events.map(line)),
  );
}

export const refusal = (error, model, events) =>
  error.events?.length ? clash(error, model, events) : failure(error);
