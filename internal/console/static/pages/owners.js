// Finds which deployment owns a resource.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { errorView } from "../faults.js";
import { count, shortType } from "../format.js";
import { links, remember } from "../links.js";
import { empty, table } from "../widgets.js";
import { estateHeading } from "./estate.js";
import { protectedMark, typeLink } from "./resources.js";

const COLUMNS = {
  Resource: (o) => [h("a.name", { href: links.resource(o.project, o.deployment, o.resource) }, o.resource), protectedMark(o)],
  "Owned by": (o) => [h("a", { href: links.deployment(o.project, o.deployment) }, o.deployment), " ", h("span.muted.nowrap", o.project)],
  Type: (o) => h("span.nowrap", typeLink(o.project, o.type, shortType(o.type))),
  Address: (o) => h("code", o.fullName),
};

export async function ownersPage({ query, signal }) {
  const label = "A resource's name, full name or selfLink";
  const input = h("input", { type: "search", autofocus: true, placeholder: label, "aria-label": label, value: query.get("q") });
  const [summary, result] = [h("span.muted", { role: "status" }), h("div")];
  let searching = new AbortController();

  async function search() {
    searching.abort();
    searching = new AbortController();
    const current = AbortSignal.any([signal, searching.signal]);
    const text = input.value.trim();
    fill(summary, text && "Searching…");
    if (!text) return fill(result, empty("Who owns it?", h("p", "Search the resources of every deployment that you may view.")));
    try {
      const { owners, truncated } = await get(`/owners?${new URLSearchParams({ query: text })}`, current);
      fill(summary, truncated ? `The first ${owners.length}; type more of the name` : count(owners.length, "resource"));
      fill(result, owners.length > 0 ? table(COLUMNS, owners).element : empty("No deployment that you may view owns a resource of that name",
        h("p", "A resource that was only acquired has no owner.")));
    } catch (error) {
      if (current.aborted) return;
      fill(summary);
      fill(result, errorView(error));
    }
  }
  const onsubmit = (event) => {
    event.preventDefault();
    remember("q", input.value);
    search();
  };
  search();
  return [estateHeading("Owners"), h("form.toolbar.owner-search", { role: "search", onsubmit }, input, h("button", "Search"), summary), result];
}
