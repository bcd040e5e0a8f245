// A model's description, with its variables ready to be looked up.

import { read } from "./api.js";

export async function openModel(id) {
  const model = await read(id);
  for (const variable of model.variables) variable.title = variable.label || variable.name;
  const byName = new Map(model.variables.map((variable) => [variable.name, variable]));
  const directed = model.summary.kind === "Bayesian network";
  const hasTables = model.summary.without_tables.length === 0;
  return {
    ...model,
    directed,
    hasTables,
    hasFaults: model.summary.roles.fault.length > 0,
    canDiagnose: directed && hasTables,
    variable: (name) => byName.get(name),
    title: (name) => byName.get(name)?.title ?? name,
  };
}
