// The ranked faults as bars, and the reasons behind the one that is open.

import { record } from "../address.js";
import { button, card, folded, html } from "../dom.js";
import { counted, percent } from "../words.js";

const FIRST_FEW = 8;
const NEGLIGIBLE_BITS = 0.1;

const same = (a, b) => a?.variable === b.variable && a.state === b.state;
const share = (p) => `${100 * p}%`;

// A weight that settles the matter is infinite, which JSON gives as null.
const matters = (bits) => bits === null || Math.abs(bits) >= NEGLIGIBLE_BITS;

function reason({ bits, sentence }) {
  const sign = bits === null ? "!" : !matters(bits) ? "·" : bits > 0 ? "+" : "−";
  return html("li", {}, html("span.sign", { "aria-hidden": "true" }, sign), sentence);
}

function reasons(fault, why, repairable) {
  const repair = () => record({ repaired: fault.variable });
  const weighty = why.entries.filter(({ bits }) => matters(bits));
  const slight = why.entries.filter(({ bits }) => !matters(bits));
  return html(
    "div.why",
    {},
    html("p.muted", {}, `${percent(fault.prior)} before any findings.`),
    html("ul", {}, weighty.map(reason)),
    folded(
      `${counted(slight.length, "finding")} with little weight`,
      html("ul", {}, slight.map(reason)),
    ),
    repairable && button("Mark as repaired", repair, { "data-key": "repaired" }),
  );
}

function bar({ probability }, interval) {
  const span = interval && {
    left: share(interval.low),
    width: share(interval.high - interval.low),
  };
  return html(
    "span.meter",
    {},
    html("span", { style: { width: share(probability) } }),
    span && html("span.interval", { style: span }),
  );
}

/** `choices` has `open(fault)`, `all` and `showAll()`. */
export function faultsCard(model, report, events, choices) {
  const [why] = report.why ?? [];
  const repaired = new Set(events.map((event) => event.repaired));
  function line(fault) {
    const { variable, state, label, probability } = fault;
    const [isOpen, interval] = [same(why, fault), report.intervals?.find((i) => same(i, fault))];
    const { role, states, faulty } = model.variable(variable);
    const repairable = role === "fault" && faulty.length < states.length && !repaired.has(variable);
    const face = [
      html("span.label", {}, label, repaired.has(variable) && html("span.tag", {}, "repaired")),
      interval &&
        html("span.muted.number", {}, `${percent(interval.low)} to ${percent(interval.high)}`),
      html("strong.number", {}, percent(probability)),
      bar(fault, interval),
    ];
    const attributes = {
      "aria-expanded": String(isOpen),
      "data-key": `fault ${variable} ${state}`,
    };
    const toggle = () => choices.open(isOpen ? null : { variable, state });
    return html(
      "li",
      {},
      button(face, toggle, attributes),
      isOpen && reasons(fault, why, repairable),
    );
  }
  const shown = report.faults.filter(
    (fault, rank) => choices.all || rank < FIRST_FEW || same(why, fault),
  );
  const hidden = report.faults.length - shown.length;
  const remarks = [
    report.no_fault != null && `Chance of no modelled fault: ${percent(report.no_fault)}.`,
    report.intervals && "Ranges are 95% credible intervals.",
    report.omitted.intervals && `No intervals: ${report.omitted.intervals}.`,
  ];
  return card(
    "faults",
    "Likeliest faults",
    html("ol", {}, shown.map(line)),
    hidden > 0 && button(`Show ${hidden} more`, choices.showAll, { class: "quiet" }),
    html("p.muted", {}, remarks.filter(Boolean).join(" ")),
  );
}
