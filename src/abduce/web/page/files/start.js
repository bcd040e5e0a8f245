// The start page: the examples, and a place for a model of one's own.

import { card, html } from "../dom.js";
import { counted, size } from "../words.js";
import { modelLink, modelZone } from "./drop.js";

function example({ id, name, summary }) {
  const { fault, test } = summary.roles;
  const troubleshooter = fault.length > 0;
  const about = troubleshooter
    ? `${counted(fault.length, "fault")}, ${counted(test.length, "test")}`
    : size(summary);
  return html(
    "a.card.example",
    { href: modelLink(id) },
    html("strong", {}, name),
    html("span.muted", {}, about),
    html("span.onward", {}, troubleshooter ? "Troubleshoot →" : "Explore →"),
  );
}

export function startView(offer) {
  const element = html(
    "div.page.narrow.start",
    {},
    html("h1", {}, "What is wrong, and what should you check next?"),
    html("p.lead", {}, "Answer a few questions. A model weighs your answers and ranks the faults."),
    html("div.examples", {}, offer.models.map(example)),
    card("own", "Bring your own", modelZone(offer)),
    html(
      "p.muted",
      {},
      "Programs can ask too: ",
      html("a", { href: "openapi.json" }, "the API's description"),
      ".",
    ),
  );
  return { element, update() {} };
}
