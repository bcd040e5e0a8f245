// A case is a list of events such as {observed: "ta", state: "no"}, as in the library's Case.

const FORMAT = 1;
const KINDS = ["observed", "skipped", "repaired", "declined"];

export const kindOf = (event) => KINDS.find((kind) => Object.hasOwn(event, kind));

export const variableOf = (event) => event[kindOf(event)];

/** The case as the server takes it, and as its file holds it. */
export const asDocument = (events) => ({ format: FORMAT, events });

/** The same text as `Case.to_token` gives. */
export function toToken(events) {
  const rows = events.map((e) => [kindOf(e)[0], variableOf(e), ...("state" in e ? [e.state] : [])]);
  const bytes = new TextEncoder().encode(JSON.stringify([FORMAT, ...rows]));
  const text = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return text.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

export function fromToken(token) {
  try {
    const text = atob(token.replaceAll("-", "+").replaceAll("_", "/"));
    const bytes = Uint8Array.from(text, (character) => character.charCodeAt(0));
    const [format, ...rows] = JSON.parse(new TextDecoder().decode(bytes));
    if (format !== FORMAT) throw new RangeError();
    return rows.map(([letter, variable, state]) => {
      const [kind] = KINDS.filter((name) => name[0] === letter);
      if (!kind || (kind === "observed") !== (state != null)) throw new RangeError();
      return { [kind]: String(variable), ...(state == null ? {} : { state }) };
    });
  } catch {
    throw new Error("the link to the case is damaged or cut short");
  }
}
