// The side panel: one variable's states, its neighbours and its table.

import { latestOnly, read } from "../api.js";
import { button, fill, html, table } from "../dom.js";
import { amount, counted, percent, precise, seen, sentence, size } from "../words.js";

const ROLES = { fault: "Fault", test: "Test", internal: "Internal" };
const NOISY_MAX = "A noisy-MAX: a row is what one cause does alone, and the gravest effect shows.";

export class Panel {
  #model;
  #actions;
  #name;
  #table = html("div");
  #latest = latestOnly();
  element = html("div.panel");

  constructor(model, actions) {
    [this.#model, this.#actions] = [model, actions];
  }

  /** If `pinned`, the graph is drawn around this variable, so it cannot be closed. */
  show(name, pinned, marginals, findings) {
    const variable = this.#model.variable(name);
    if (variable && name !== this.#name && this.#model.directed) {
      fill(this.#table);
      this.#loadTable(name, 0);
    }
    this.#name = name;
    fill(
      this.element,
      variable
        ? this.#variable(variable, pinned, marginals?.[name], findings.get(name))
        : this.#guide(),
      findings.size > 0 && this.#findings(findings),
    );
  }

  #guide() {
    const { directed, summary } = this.#model;
    const used = Object.entries(ROLES).filter(([role]) => summary.roles[role].length);
    return [
      html("h2", {}, size(summary)),
      html(
        "p.muted",
        {},
        "Click a state to observe it, and again to take that back. ",
        directed
          ? "Click a heading to see the variable's table."
          : "A line joins variables that share a factor.",
      ),
      html(
        "ul.legend",
        {},
        used.map(([role, text]) => html(`li.${role}`, {}, text)),
      ),
    ];
  }

  #variable(variable, pinned, marginal, finding) {
    const { name, title, states, parents } = variable;
    const children = this.#model.variables
      .filter((v) => v.parents.includes(name))
      .map((v) => v.name);
    const about = [title !== name && name, ROLES[variable.role]].filter(Boolean).join(" · ");
    const stateButton = (state) =>
      button(
        [
          html("span", {}, state),
          html(
            "span.meter",
            {},
            html("span", { style: { width: `${100 * (marginal?.[state] ?? 0)}%` } }),
          ),
          html(
            "span.number",
            {},
            finding === state ? "✓ seen" : marginal && percent(marginal[state]),
          ),
        ],
        () => this.#actions.toggle(name, state),
        { "aria-pressed": String(finding === state), "data-key": `state ${state}` },
      );
    const close = { class: "quiet", "aria-label": "Close" };
    return [
      html(
        "div.spread",
        {},
        html("h2", {}, title),
        !pinned && button("×", () => this.#actions.select(null), close),
      ),
      html("p.muted", {}, about),
      html("div.states", {}, states.map(stateButton)),
      this.#links("Depends on", parents),
      this.#links("Affects", children),
      this.#model.directed && this.#table,
    ];
  }

  #links(heading, names) {
    const chip = (name) => button(this.#model.title(name), () => this.#actions.find(name));
    return names.length > 0 && [html("h3", {}, heading), html("div.chips", {}, names.map(chip))];
  }

  #findings(findings) {
    const line = ([name, state]) =>
      html("li", {}, html("span", {}, this.#model.title(name)), html("strong", {}, seen(state)));
    return [html("h3", {}, "Findings"), html("ul.rows", {}, [...findings].map(line))];
  }

  async #loadTable(variable, start, earlier = []) {
    try {
      const page = await this.#latest(read(this.#model.id, "table", { variable, start }));
      const rows = [...earlier, ...page.rows];
      const hasCounts = rows[0].cases != null;
      const keys = page.noisy_max ? ["Cause"] : page.parents;
      const cells = ({ given, probabilities, cases }) => [
        ...(page.noisy_max ? [given.join(": ") || "any other"] : given),
        ...probabilities.map((p) => html("span", { title: p }, precise(p))),
        ...(hasCounts ? [amount(cases)] : []),
      ];
      const header = [...keys, ...page.states, ...(hasCounts ? ["Cases"] : [])];
      const more = () => this.#loadTable(variable, rows.length, rows);
      fill(
        this.#table,
        html("h3", {}, "Table"),
        page.noisy_max && html("p.muted", {}, NOISY_MAX),
        table(header, rows.map(cells), (column) => column >= keys.length),
        rows.length < page.total && button(`More of the ${counted(page.total, "row")}`, more),
        !hasCounts && html("p.muted", {}, "The model does not record the cases behind this table."),
      );
    } catch (error) {
      fill(this.#table, html("h3", {}, "Table"), html("p.muted", {}, sentence(error.message)));
    }
  }
}
