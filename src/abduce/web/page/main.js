// Shows the view that the address names. A view is an `element` and an `update(place)`.

import { link, place } from "./address.js";
import { catalogue, latestOnly } from "./api.js";
import { fill, html } from "./dom.js";
import { filesView } from "./files/view.js";
import { startView } from "./files/start.js";
import { openModel } from "./model.js";
import { networkView } from "./network/view.js";
import { failure } from "./notices.js";
import { troubleshootView } from "./troubleshoot/view.js";

const VIEWS = new Map([
  ["troubleshoot", { title: "Troubleshoot", make: troubleshootView }],
  ["network", { title: "Network", make: networkView }],
  ["files", { title: "Files", make: filesView }],
]);

const main = document.querySelector("main");
const server = catalogue();
const latest = latestOnly();
let shown = {};

const viewsOf = (model) =>
  [...VIEWS.keys()].filter((view) => view !== "troubleshoot" || model.canDiagnose);

function firstView(model) {
  if (!model.hasTables) return "files";
  return model.canDiagnose && model.hasFaults ? "troubleshoot" : "network";
}

function showHeader(model, current) {
  document.title = model ? `${model.name} · abduce` : "abduce";
  fill(document.querySelector("#model-name"), model?.name);
  const tab = (view) => {
    const attributes = { href: link({ view }), "aria-current": view === current && "page" };
    return html("a", attributes, VIEWS.get(view).title);
  };
  fill(document.querySelector("nav"), model && viewsOf(model).map(tab));
}

async function chosen(here) {
  const offer = await server;
  const id = here.model ?? (offer.models.length === 1 ? offer.models[0].id : null);
  if (id == null) return { offer };
  return { offer, model: id === shown.model?.id ? shown.model : await openModel(id) };
}

async function route() {
  const here = place();
  const { offer, model } = await latest(chosen(here));
  const name = model && (viewsOf(model).includes(here.view) ? here.view : firstView(model));
  showHeader(model, name);
  if (!shown.view || model !== shown.model || name !== shown.name) {
    shown = { model, name, view: model ? VIEWS.get(name).make(model, offer) : startView(offer) };
    fill(main, shown.view.element);
    scrollTo(0, 0);
  }
  await shown.view.update(here);
}

let routing = 0;

async function routeOrExplain() {
  const mine = ++routing;
  main.ariaBusy = true;
  try {
    await route();
  } catch (error) {
    shown = {};
    fill(
      main,
      html("div.page", {}, failure(error, html("a.button", { href: "#" }, "Back to the start"))),
    );
  }
  if (mine === routing) main.ariaBusy = false;
}

addEventListener("hashchange", routeOrExplain);
routeOrExplain();
