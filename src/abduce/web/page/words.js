// Numbers and findings as people read them.

/** A cost or a count. A small one keeps two figures, so that it never looks like none. */
export const amount = new Intl.NumberFormat("en", {
  maximumFractionDigits: 2,
  maximumSignificantDigits: 2,
  roundingPriority: "morePrecision",
}).format;

/** A table's entry, where a small probability matters as much as a large one. */
export function precise(p) {
  if (p === 0 || p === 1) return String(p);
  if (p < 0.0001) return p.toExponential(1);
  return p > 0.9999 ? ">0.9999" : p.toFixed(4);
}

/** A probability that never looks certain or impossible unless it is. */
export function percent(p) {
  if (p === 0 || p === 1) return `${100 * p}%`;
  if (p < 0.001) return "<0.1%";
  return p > 0.999 ? ">99.9%" : `${(100 * p).toFixed(1)}%`;
}

export const counted = (count, noun) => `${amount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** A Markov network's edges are its factor graph's, which are not the lines that are drawn. */
export const size = ({ kind, variables, edges }) =>
  `${counted(variables, "variable")}, ${kind === "Markov network" ? kind : counted(edges, "edge")}`;

export const sentence = (text) => (/[.?]$/.test(text) ? text : `${text}.`);

/** What was observed: a state, one of several, or a likelihood for each. */
export function seen(state) {
  if (typeof state === "string") return state;
  if (Array.isArray(state)) return state.join(" or ");
  return Object.entries(state)
    .map(([name, weight]) => `${name} ${weight}`)
    .join(", ");
}
