// Stepping through the messages of sum-product or of Pearl's propagation, on the graph.

import { ask, latestOnly } from "../api.js";
import { asDocument } from "../case.js";
import { button, fill, html, svg } from "../dom.js";
import { percent, sentence } from "../words.js";

const KINDS = { pi: "π message", lambda: "λ message" };

export class Messages {
  #model;
  #graph;
  #trace;
  #step = 0;
  #latest = latestOnly();
  element = html("div.messages", { "aria-live": "polite" });

  constructor(model) {
    this.#model = model;
  }

  /** With no `method`, show nothing. */
  async update(method, events, graph) {
    this.#graph = graph;
    graph.overlay();
    try {
      const question = { method, case: asDocument(events) };
      this.#trace = await this.#latest(method && ask(this.#model.id, "messages", question));
    } catch (error) {
      return fill(this.element, html("p", {}, sentence(error.message)));
    }
    if (this.#trace?.messages.length) this.#show(this.#step);
    else fill(this.element);
  }

  #show(wanted) {
    const { messages } = this.#trace;
    const step = (this.#step = Math.min(wanted, messages.length - 1));
    const { from, to, kind, variable, values } = messages[step];
    const states = this.#model.variable(variable)?.states ?? Object.keys(values);
    const move = (label, by) =>
      button(label, () => this.#show(step + by), {
        "data-key": label,
        disabled: !messages[step + by],
      });
    fill(
      this.element,
      html(
        "p",
        {},
        html("span.muted", {}, `${KINDS[kind] ?? "Message"} ${step + 1} of ${messages.length}`),
        html("strong", {}, `${this.#title(from)} → ${this.#title(to)}`),
        html(
          "span",
          {},
          `${variable}: ${states.map((s) => `${s} ${percent(values[s])}`).join(", ")}`,
        ),
      ),
      html("div.actions", {}, move("Back", -1), move("Next", 1)),
    );
    this.#graph.overlay(...this.#marks(from, to));
  }

  #title(end) {
    if (typeof end === "string") return this.#model.title(end);
    const scope = this.#trace.factors[end];
    if (!this.#model.directed) return `f(${scope.join(", ")})`;
    return `P(${[scope.at(-1), scope.slice(0, -1).join(", ")].filter(Boolean).join(" | ")})`;
  }

  /** A factor is drawn as the box of its last variable: in a network, the one whose table it is. */
  #marks(from, to) {
    const [sender, receiver] = [from, to].map((end) =>
      typeof end === "string" ? end : this.#trace.factors[end].at(-1),
    );
    const joins = ({ source, target }) =>
      [source, target].every((n) => n === sender || n === receiver);
    const tags =
      sender === receiver
        ? [[sender, typeof from === "string" ? "to its factor" : "from its factor"]]
        : [
            [sender, "from"],
            [receiver, "to"],
          ];
    return [
      ...this.#graph.layout.edges.filter(joins).map(({ path }) => svg("path", { d: path })),
      ...tags.flatMap(([name, tag]) => {
        const node = this.#graph.node(name);
        if (!node) return [];
        const { x, y, width, height } = node;
        return [
          svg("rect", { x: x - 4, y: y - 4, width: width + 8, height: height + 8, rx: 8 }),
          svg("text", { x, y: y - 9 }, tag),
        ];
      }),
    ];
  }
}
