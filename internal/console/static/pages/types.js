// The type browser's lists: a search, the providers, and a provider's collections.

import { get, path } from "../api.js";
import { fill, h } from "../dom.js";
import { errorView, warningsView } from "../faults.js";
import { links, remember } from "../links.js";
import { chip, chips, crumbs, empty, filteredTable, table } from "../widgets.js";

const TYPING_PAUSE_MS = 120;

export async function providersPage({ project, query, signal }) {
  const { providers } = await get(path`/projects/${project}/providers`, signal);
  const everyProvider = table({
    Provider: ({ name }) => h("a.name", { href: links.provider(project, name) }, name),
    API: ({ title }) => title,
    Source: ({ builtin }) => (builtin ? h("span.muted", "Built in") : chip("This project", "plan")),
  }, providers.toSorted((a, b) => Boolean(a.builtin) - Boolean(b.builtin))).element;
  const results = h("div");
  const summary = h("span.muted", { role: "status" });
  const label = "Find a type, such as Cloud Run job";
  const input = h("input", { type: "search", placeholder: label, "aria-label": label, maxlength: 200, value: query.get("q") });

  async function search() {
    const typed = input.value;
    const found = /[\p{L}\p{N}]/u.test(typed) ? await find(project, typed, signal) : { view: everyProvider, summary: `${providers.length} providers` };
    // An answer may come after the next key, or after the reader has left.
    if (signal.aborted || typed !== input.value) return;
    fill(results, found.view);
    summary.textContent = found.summary;
    remember("q", typed);
  }
  let pause;
  input.addEventListener("input", () => {
    clearTimeout(pause);
    pause = setTimeout(search, TYPING_PAUSE_MS);
  });
  await search();
  return [
    h("h1", "Types"), h("p.muted.description", "Each collection of these APIs is a type that a config can use."),
    h("div.toolbar", h("label.filter", input, h("kbd", "/")), summary), results,
  ];
}

async function find(project, query, signal) {
  try {
    const { types, totalSize, unreachable = [] } = await get(path`/projects/${project}/types?query=${query}`, signal);
    const list = table({
      Type: ({ provider, name }) => h("a.name", { href: links.type(project, provider, name) }, `${provider}:${name}`),
      API: ({ provider, title }) => h("a", { href: links.provider(project, provider) }, title || provider),
      Verbs: ({ verbs, kind }) => chips(verbs.length ? verbs : [kind]),
    }, types);
    const warnings = unreachable.map((name) => ({ message: `${name} was not searched, since its description cannot be read.` }));
    return {
      view: [warningsView(warnings), types.length ? list.element : empty("No type matches", h("p", "Try fewer words."))],
      summary: `${types.length} of ${totalSize.toLocaleString("en")}`,
    };
  } catch (error) {
    return { view: errorView(error), summary: "" };
  }
}

export async function collectionsPage({ project, provider, signal }) {
  const { title, collections } = await get(path`/projects/${project}/providers/${provider}`, signal);
  const list = filteredTable({
    label: "Filter collections",
    text: ({ name, verbs }) => `${name} ${verbs}`,
    none: empty("No collections"),
    columns: {
      Collection: ({ name }) => h("a.name", { href: links.type(project, provider, name) }, name),
      Verbs: ({ verbs }) => chips(verbs),
    },
  });
  list.show(collections ?? []);
  return [crumbs(["Types", links.providers(project)]), h("div.title", h("h1", provider), h("span.muted", title)), list.element];
}
