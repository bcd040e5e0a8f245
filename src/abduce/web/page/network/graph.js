// The boxes and arrows of a layout. It is built once, and answers then change only what differs.

import { svg } from "../dom.js";
import { percent } from "../words.js";

const BAR_HEIGHT = 9;
const ROLE_CORNERS = { fault: 1, test: 10 }; // So that colour is not all that tells them apart.

export class Graph {
  #boxes = new Map();
  #overlay = svg("g", { class: "overlay" });

  /** `actions` has `select(variable)` and `toggle(variable, state)`. */
  constructor(model, layout, actions) {
    this.layout = layout;
    for (const node of layout.nodes) {
      this.#boxes.set(node.name, box(node, model.variable(node.name), layout.measures, actions));
    }
    const boxes = [...this.#boxes.values()].map(({ element }) => element);
    this.element = svg("g", {}, layout.edges.map(edge), boxes, this.#overlay);
  }

  node(name) {
    return this.#boxes.get(name)?.node;
  }

  /** Without `marginals`, as when the findings clash, the bars are emptied. */
  paint(marginals, findings) {
    for (const [name, { element, rows }] of this.#boxes) {
      element.classList.toggle("observed", findings.has(name));
      for (const row of rows) row(marginals?.[name], findings.get(name));
    }
  }

  select(chosen) {
    for (const [name, { element }] of this.#boxes)
      element.classList.toggle("selected", name === chosen);
  }

  overlay(...elements) {
    this.#overlay.replaceChildren(...elements);
  }
}

function edge({ path, arrow }) {
  const head = arrow.length > 0 && svg("polygon", { points: arrow.join(" ") });
  return svg("g", { class: "edge" }, svg("path", { d: path }), head);
}

function box(node, variable, measures, actions) {
  const { padding, title_line: line, title_size: size } = measures;
  const { width, height, header } = node;
  const outline = { width, height, rx: ROLE_CORNERS[variable.role] ?? 5 };
  const heading = svg(
    "g",
    { class: "heading", onclick: () => actions.select(node.name) },
    svg("title", {}, variable.title === node.name ? node.name : `${variable.title} (${node.name})`),
    svg("rect", { ...outline, height: header - 2 }),
    node.title.map((text, i) =>
      svg("text", { x: padding, y: 2 + (i + 1) * line, "font-size": size }, text),
    ),
  );
  const rows = variable.states.map((state, i) =>
    stateRow(node, i, state, measures, () => actions.toggle(node.name, state)),
  );
  const element = svg(
    "g",
    {
      class: `node ${variable.role ?? ""}`,
      transform: `translate(${node.x} ${node.y})`,
      "data-name": node.name,
    },
    svg("rect", { class: "body", ...outline }),
    heading,
    rows.map((row) => row.element),
    node.dividers.map((x) => svg("line", { x1: x, x2: x, y1: header, y2: height })),
    svg("rect", { class: "outline", ...outline }),
  );
  return { node, element, rows: rows.map((row) => row.paint) };
}

function stateRow(node, position, state, measures, onclick) {
  const { row: height, padding, state_size: size, number_width: numberWidth } = measures;
  const x = 2 * padding + node.states_width;
  const width = node.column_width - x - numberWidth - padding;
  const left = Math.floor(position / node.rows) * node.column_width;
  const top = node.header + (position % node.rows) * height;
  const track = { x, y: (height - BAR_HEIGHT) / 2, height: BAR_HEIGHT };
  const text = { y: height - 4.5, "font-size": size };
  const bar = svg("rect", { class: "bar", ...track, width: 0 });
  const number = svg("text", { class: "value", ...text, x: node.column_width - padding });
  const element = svg(
    "g",
    { class: "state", transform: `translate(${left} ${top})`, onclick },
    svg("rect", { class: "target", x: 1, width: node.column_width - 2, height }),
    svg("text", { ...text, x: padding }, node.states[position]),
    svg("rect", { class: "track", ...track, width }),
    bar,
    number,
  );
  function paint(marginal, finding) {
    const p = marginal?.[state];
    const label = finding === state ? "✓ seen" : p == null ? "" : percent(p);
    if (label === number.textContent) return;
    number.textContent = label;
    bar.setAttribute("width", width * (p ?? 0));
    element.classList.toggle("chosen", finding === state);
  }
  return { element, paint };
}
