// Choosing or dropping a file, and sending it to the server.

import { upload } from "../api.js";
import { fill, html } from "../dom.js";
import { failure } from "../notices.js";
import { amount, sentence } from "../words.js";

/** `use(file)` does the work, and gives what to show below the zone. */
function dropZone(label, hint, use) {
  const outcome = html("div.column", { "aria-live": "polite" });
  async function take([file]) {
    if (!file) return;
    fill(outcome, html("p.muted", {}, `Working on ${file.name}…`));
    fill(outcome, await use(file).catch(failure));
    input.value = ""; // So that the same file can be chosen again.
  }
  const input = html("input", { type: "file", onchange: () => take(input.files) });
  const hovering = (over) => (event) => {
    event.preventDefault();
    zone.classList.toggle("over", over);
    if (event.type === "drop") take(event.dataTransfer.files);
  };
  const zone = html(
    "label.drop",
    { ondragover: hovering(true), ondragleave: hovering(false), ondrop: hovering(false) },
    input,
    html("strong", {}, label),
    html("span.muted", {}, hint),
  );
  return [zone, outcome];
}

/** A zone that uploads, or a note that this server does not take uploads. */
export function uploadZone(offer, { label, hint, purpose, model }, show) {
  if (offer.upload_limit == null)
    return html("p.muted", {}, "Uploads are turned off on this server.");
  return dropZone(label, hint, async (file) => {
    // A browser that is refused while it is still sending reports only a broken connection.
    if (file.size > offer.upload_limit) {
      throw new Error(`${file.name} is past the limit of ${amount(offer.upload_limit / 1e6)} MB`);
    }
    const reply = await upload(purpose, file, model);
    return [notes(reply.notes), show(reply)];
  });
}

export function notes(texts) {
  const lines = texts.map((text) => html("p", {}, sentence(text)));
  return texts.length > 0 && html("div.notice.doubt", {}, html("h2", {}, "Worth knowing"), lines);
}

export const modelLink = (id) => `#${new URLSearchParams({ model: id })}`;

export function modelZone(offer) {
  const hint = `Drop it here, or click to choose. ${offer.formats.join(" ")}, also gzipped.`;
  return uploadZone(offer, { label: "Open a model file", hint, purpose: "model" }, (reply) => {
    if (!reply.notes.length) location.hash = modelLink(reply.id);
    return html(
      "div.actions",
      {},
      html("a.button", { href: modelLink(reply.id) }, "Open the model"),
    );
  });
}
