// The graph tab: the picture, and a panel on the chosen resource.

import { changeBody } from "../changes.js";
import { highlight } from "../code.js";
import { fill, h, liveView } from "../dom.js";
import { faultsView, warningsView } from "../faults.js";
import { timeView, took, yamlLines } from "../format.js";
import { Graph } from "../graph/graph.js";
import { links } from "../links.js";
import { badge, tallyView } from "../status.js";
import { batched, facts, filterBox, webLink } from "../widgets.js";
import { followResources, noResources, typeLink } from "./resources.js";

const NEIGHBOURS_AT_FIRST = 24;

export function graphTab(page) {
  const { project, name, query } = page;
  let resources = [];
  let selected = query.get("resource");

  const graph = new Graph((resource) => {
    selected = resource;
    history.replaceState(null, "", resource ? links.resource(project, name, resource) : links.deployment(project, name));
    showSelected();
  });
  const panel = h("aside.card.panel", { "aria-label": "Resource", onkeydown: ({ key }) => key === "Escape" && graph.dismiss() });
  const showPanel = liveView(panel, (resource) => resource && panelView(project, resource, graph));
  function showSelected() {
    const resource = resources.find((r) => r.name === selected);
    const neededBy = resources.filter((r) => r.dependsOn?.includes(selected)).map((r) => r.name);
    panel.hidden = !resource;
    showPanel(resource && { ...resource, neededBy });
  }

  const tally = h("div.aside");
  const picture = h("div.graph-tab", h("div.toolbar", searchView(graph), graph.controls, tally), h("div.stage", graph.element, panel));
  const none = noResources();
  const update = followResources(page, (latest) => {
    const isFirst = resources.length === 0;
    resources = latest;
    picture.hidden = resources.length === 0;
    none.hidden = !picture.hidden;
    graph.show(resources);
    fill(tally, tallyView(resources.map(({ status }) => status)));
    showSelected();
    // The graph can scroll to a resource only once it is on the page.
    if (isFirst && selected) requestAnimationFrame(() => graph.goTo(selected));
  });
  return { content: [picture, none], update };
}

function searchView(graph) {
  const summary = h("span.muted", { role: "status" });
  let matches;
  const box = filterBox("Find a resource", (test) => {
    matches = test;
    const found = graph.filter(matches);
    summary.textContent = matches ? `${found.length.toLocaleString("en")} found` : "";
  });
  const onsubmit = (event) => {
    event.preventDefault();
    const found = graph.filter(matches);
    const typed = box.firstChild.value.trim();
    graph.goTo(found.includes(typed) ? typed : found[0]);
  };
  return [h("form", { role: "search", onsubmit }, box), summary];
}

function panelView(project, resource, graph) {
  const { step } = resource;
  const properties = resource.finalProperties ?? resource.properties;
  const neighbour = (name) => h("button.chip", { type: "button", onclick: () => graph.goTo(name) }, name);
  const neighbours = (names) => names?.length > 0 && h("div.chips", batched(names, neighbour, NEIGHBOURS_AT_FIRST));
  const yaml = (title, value) => value && [h("h3", title), h("pre", yamlLines(value).map((line) => [highlight(line), "\n"]))];
  return [
    h("div.title", h("h2", resource.name), badge(resource.status),
      h("button.quiet.aside", { type: "button", "aria-label": "Close", onclick: () => graph.dismiss() }, "×")),
    faultsView(step?.errors), warningsView(step?.warnings),
    facts(
      ["Type", typeLink(project, resource.type)],
      ["Serves at", resource.servingUrl && webLink(resource.servingUrl)],
      ["Full name", resource.fullName && h("code", resource.fullName)],
      ["Ownership", resource.acquired && "Acquired: it existed already, and will not be deleted"],
      ["Protected by", resource.protection && h("code.protected", resource.protection)],
      ["Updated", timeView(resource.updated)],
      ["Took", step && took(step)],
      ["Depends on", neighbours(resource.dependsOn)],
      ["Needed by", neighbours(resource.neededBy)]),
    step?.fields?.length > 0 && step.action !== "CREATE" && [h("h3", "Changes"), changeBody(step)],
    yaml("Properties", properties), yaml("Access control", resource.accessControl),
  ];
}
