// What has happened so far, and taking it away as a file, a link or a print-out.

import { go, withdraw } from "../address.js";
import { asDocument, kindOf, variableOf } from "../case.js";
import { button, card, download, html } from "../dom.js";
import { seen } from "../words.js";

const OUTCOMES = { skipped: "skipped", repaired: "repaired", declined: "cannot repair" };

export function historyCard(model, events) {
  function line(event, position) {
    const [kind, title] = [kindOf(event), model.title(variableOf(event))];
    // A repair is only undone: what was seen after it would make no sense without it.
    const disabled = kind === "repaired" && position < events.length - 1;
    const attributes = {
      class: "quiet",
      "aria-label": `Withdraw ${title}`,
      "data-key": `event ${position}`,
    };
    return html(
      "li",
      {},
      html("span", {}, title),
      kind === "observed"
        ? html("strong", {}, seen(event.state))
        : html("span.tag", {}, OUTCOMES[kind]),
      button("×", () => withdraw(position), { ...attributes, disabled }),
    );
  }
  const save = () =>
    download(`${model.name}-case.json`, JSON.stringify(asDocument(events), null, 2));
  return (
    events.length > 0 &&
    card(
      "history",
      "This case",
      html("ol.rows", {}, events.map(line)),
      html(
        "div.actions",
        {},
        button("Print report", () => print()),
        button("Download", save),
        button("Start over", () => go({ events: [], symptom: null, state: null })),
      ),
      html("p.muted.advice", {}, "The page's address holds the case: send it to share your work."),
    )
  );
}
