// All that the page shows follows from its address, so reload, back and sharing just work.

import { fromToken, toToken } from "./case.js";

const parameters = () => new URLSearchParams(location.hash.slice(1));

/** The address's `model`, `view` and options, with the case as `events`. */
export function place() {
  const { case: token, ...rest } = Object.fromEntries(parameters());
  return { ...rest, events: token ? fromToken(token) : [] };
}

/** The address with some of those changed. Null removes one. */
export function link({ events, ...changes }) {
  const next = parameters();
  if (events) changes.case = events.length ? toToken(events) : null;
  for (const [name, value] of Object.entries(changes)) {
    if (value == null) next.delete(name);
    else next.set(name, value);
  }
  return `#${next}`;
}

export function go(changes) {
  location.hash = link(changes);
}

export const record = (...events) => go({ events: [...place().events, ...events] });

export const withdraw = (position) => go({ events: place().events.toSpliced(position, 1) });

export const undo = () => withdraw(-1);
