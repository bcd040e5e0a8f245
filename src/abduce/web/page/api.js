// Calls to the server. A refusal becomes an Error with the fields of the reply.

async function call(path, parameters, request) {
  const given = Object.entries(parameters).filter(([, value]) => value != null);
  const reply = await fetch(`api/${path}?${new URLSearchParams(given)}`, request).catch(() => {
    throw new Error("the server does not answer; start it again, and reload this page");
  });
  const body = await reply.json().catch(() => ({ error: `the server failed (${reply.status})` }));
  if (!reply.ok) throw Object.assign(new Error(body.error), body);
  return body;
}

const about = (id, part) => `models/${encodeURIComponent(id)}${part ? `/${part}` : ""}`;

export const catalogue = () => call("models", {});

export const read = (id, part = "", parameters = {}) => call(about(id, part), parameters);

export function ask(id, part, question) {
  const headers = { "Content-Type": "application/json" };
  return call(about(id, part), {}, { method: "POST", headers, body: JSON.stringify(question) });
}

export function upload(purpose, file, model) {
  return call(`uploads/${purpose}`, { name: file.name, model }, { method: "POST", body: file });
}

/** Makes a function that awaits a promise, and never returns if it has been called again since. */
export function latestOnly() {
  let calls = 0;
  return async (promise) => {
    const mine = ++calls;
    await Promise.allSettled([promise]);
    return mine === calls ? promise : new Promise(() => {});
  };
}
