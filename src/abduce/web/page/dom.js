// Building elements. A string always becomes text, so nothing in a model can become markup.

const present = (children) => children.flat(Infinity).filter((c) => c != null && c !== false);

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value != null && value !== false)
      element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

/** An HTML element: `html("p.muted", {title: "Note"}, "text")`. False children are left out. */
export function html(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = build(document.createElement(tag), attributes, children);
  if (classes.length) element.classList.add(...classes);
  return element;
}

export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function button(label, onclick, attributes = {}) {
  return html("button", { type: "button", onclick, ...attributes }, label);
}

export function card(kind, title, ...children) {
  return html(`section.card.${kind}`, { "aria-label": title }, html("h2", {}, title), children);
}

/** A list that is folded away until asked for, or nothing if it has no items. */
export function folded(summary, list) {
  return list.childElementCount > 0 && html("details", {}, html("summary", {}, summary), list);
}

/** A menu of `[value, label]` pairs. */
export function menu(label, options, chosen, choose) {
  const onchange = (event) => choose?.(event.target.value);
  return html(
    "select",
    { "aria-label": label, "data-key": label, onchange },
    options.map(([value, text]) => html("option", { value, selected: value === chosen }, text)),
  );
}

/** A table that scrolls sideways if it must. `isNumber(i)` says which columns hold numbers. */
export function table(header, rows, isNumber) {
  const kinds = header.map((_, i) => (isNumber(i) ? "number" : "text"));
  const line = (tag, cells) =>
    html(
      "tr",
      {},
      cells.map((cell, i) => html(`${tag}.${kinds[i]}`, { "data-heading": header[i] }, cell)),
    );
  const body = html(
    "tbody",
    {},
    rows.map((row) => line("td", row)),
  );
  return html(
    "div.scroller",
    { tabindex: 0 },
    html("table", {}, html("thead", {}, line("th", header)), body),
  );
}

/** Replace an element's children. The focus passes to the new control with the same `data-key`. */
export function fill(parent, ...children) {
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  parent.replaceChildren(...present(children));
  if (focused && !focused.isConnected) {
    const keyed = [...parent.querySelectorAll("[data-key]:enabled")];
    const heir = keyed.find((control) => control.dataset.key === focused.dataset.key) ?? keyed[0];
    heir?.focus({ preventScroll: true });
  }
}

export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
