// The Files view: cases go in to fit or evaluate the model, and the model comes out in any format.

import { read } from "../api.js";
import { button, card, download, fill, html, menu } from "../dom.js";
import { failure } from "../notices.js";
import { modelLink, modelZone, notes, uploadZone } from "./drop.js";
import { evaluated } from "./evaluation.js";

const CASES = "CSV, Excel, Parquet, ARFF or JSON Lines, with a column for each variable.";

function downloader(offer, id, name) {
  let suffix = offer.formats[0];
  const outcome = html("div.column", { "aria-live": "polite" });
  async function save() {
    const file = await read(id, "file", { suffix });
    download(name + suffix, file.text);
    return notes(file.notes);
  }
  const formats = menu(
    "Format",
    offer.formats.map((s) => [s, s]),
    suffix,
    (chosen) => (suffix = chosen),
  );
  const onclick = async () => fill(outcome, await save().catch(failure));
  return [html("div.actions", {}, formats, button(`Download ${name}`, onclick)), outcome];
}

function fitted(offer, { id, name, text }) {
  return [
    html("pre", {}, text),
    html("div.actions", {}, html("a.button", { href: modelLink(id) }, "Open the fitted model")),
    downloader(offer, id, name),
  ];
}

export function filesView(model, offer) {
  const zone = (label, purpose, show) =>
    uploadZone(offer, { label, hint: CASES, purpose, model: model.id }, show);
  const waiting =
    "This model is a structure: it needs a table of cases to learn its probabilities from.";
  const element = html(
    "div.page.narrow",
    {},
    !model.hasTables && html("p.notice.doubt", {}, waiting),
    model.directed &&
      card(
        "fit",
        "Learn from past cases",
        zone("Fit to a table of cases", "fit", (reply) => fitted(offer, reply)),
      ),
    model.canDiagnose &&
      model.hasFaults &&
      card(
        "evaluate",
        "See how well it diagnoses",
        zone("Evaluate on a table of cases", "evaluate", (reply) => evaluated(model, reply)),
      ),
    card("save", "Download this model", downloader(offer, model.id, model.name)),
    card("own", "Another model", modelZone(offer)),
  );
  return { element, update() {} };
}
