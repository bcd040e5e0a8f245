// How well a model diagnosed a table of cases.

import { button, download, fill, html, table } from "../dom.js";
import { amount } from "../words.js";

const FIRST_FEW = 20;
const NUMBER = /^[<>]?[-\d,.]+%?$/;

function section({ title, header, rows }) {
  if (!rows.length) return [html("h3", {}, title), html("p.muted", {}, "None.")];
  const numeric = header.map((_, i) => i > 0 && rows.every((row) => NUMBER.test(row[i])));
  const element = html(numeric.slice(1).every(Boolean) ? "div.column" : "div.column.wordy");
  function show(count) {
    const hidden = rows.length - count;
    fill(
      element,
      table(header, rows.slice(0, count), (column) => numeric[column]),
      hidden > 0 &&
        button(`Show ${amount(hidden)} more`, () => show(rows.length), { class: "quiet" }),
    );
  }
  show(FIRST_FEW);
  return [html("h3", {}, title), element];
}

export function evaluated(model, { evaluation, summary, sections }) {
  const save = () => download(`${model.name}-evaluation.json`, JSON.stringify(evaluation, null, 2));
  return [
    html("p", {}, summary.join(" ")),
    sections.map(section),
    html("div.actions", {}, button("Download the evaluation", save)),
  ];
}
