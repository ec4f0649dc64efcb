// The type browser's lists: providers, and a provider's collections.

import { get, path } from "../api.js";
import { h } from "../dom.js";
import { links } from "../links.js";
import { chip, chips, crumbs, empty, filteredTable } from "../widgets.js";

export async function providersPage({ project, signal }) {
  const { providers } = await get(path`/projects/${project}/providers`, signal);
  const list = filteredTable({
    label: "Find an API, such as Cloud Run",
    text: ({ name, title }) => `${name} ${title}`,
    none: empty("No providers"),
    columns: {
      Provider: ({ name }) => h("a.name", { href: links.provider(project, name) }, name),
      API: ({ title }) => title,
      Source: ({ builtin }) => (builtin ? h("span.muted", "Built in") : chip("This project", "plan")),
    },
  });
  list.show(providers.toSorted((a, b) => Boolean(a.builtin) - Boolean(b.builtin)));
  return [h("h1", "Types"), h("p.muted.description", "Each collection of these APIs is a type that a config can use."), list.element];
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
