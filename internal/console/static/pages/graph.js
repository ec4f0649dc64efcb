// The graph tab: the picture, and a panel on the chosen resource.

import { changeBody } from "../changes.js";
import { highlight } from "../code.js";
import { fill, h, liveView } from "../dom.js";
import { faultsView, warningsView } from "../faults.js";
import { timeView, took, yamlLines } from "../format.js";
import { Graph } from "../graph/graph.js";
import { remember } from "../links.js";
import { badge, tallyView } from "../status.js";
import { batched, facts, filterBox, webLink } from "../widgets.js";
import { followResources, noResources, searchText, typeLink } from "./resources.js";

const NEIGHBOURS_AT_FIRST = 24;

const dependenciesOf = ({ dependsOn = [], newDependsOn = [] }) => [...dependsOn, ...newDependsOn];

export function graphTab(page) {
  const { project, query } = page;
  let resources = [];
  let selected = query.get("resource");

  const graph = new Graph((resource) => {
    selected = resource;
    remember("resource", resource);
    showSelected();
    // On a narrow screen the panel is below the graph.
    if (resource) picture.scrollIntoView({ block: "nearest" });
  });
  const panel = h("aside.card.panel", { "aria-label": "Resource", onkeydown: ({ key }) => key === "Escape" && graph.dismiss() });
  const showPanel = liveView(panel, (resource) => resource && panelView(project, resource, graph));
  function showSelected() {
    const resource = resources.find((r) => r.name === selected);
    const neededBy = resources.filter((r) => dependenciesOf(r).includes(selected)).map((r) => r.name);
    panel.hidden = !resource;
    showPanel(resource && { ...resource, neededBy });
    search.show(resources, selected);
  }

  const search = searchView(graph);
  const tally = h("div.aside");
  const picture = h("div.graph-tab", h("div.toolbar", search.element, graph.controls, tally), h("div.stage", graph.element, panel));
  const none = noResources();
  const update = followResources(page, (latest) => {
    const isFirst = resources.length === 0;
    resources = latest;
    picture.hidden = resources.length === 0;
    none.hidden = !picture.hidden;
    graph.show(resources);
    fill(tally, tallyView(resources.map(({ status }) => status)));
    showSelected();
    // The graph can scroll to a resource only once it is on the page. By then the user may be typing.
    if (isFirst && selected) requestAnimationFrame(() => document.activeElement.matches("input") ? graph.reveal(selected) : graph.goTo(selected));
  });
  return { content: [picture, none], update };
}

/** A search of the graph. Enter and the two buttons step through what it finds. */
function searchView(graph) {
  let state = { resources: [], selected: undefined, matches: null };
  let found = [];
  const summary = h("span.muted", { role: "status" });
  const stepper = (label, title, by) => h("button", { type: "button", title, "aria-label": title, onclick: () => step(by) }, label);
  const steppers = h("span.zoom", { hidden: true }, stepper("↑", "Previous match (Shift+Enter)", -1), stepper("↓", "Next match (Enter)", 1));

  function update(change) {
    state = { ...state, ...change };
    const { resources, selected, matches } = state;
    const typed = box.firstChild.value.trim();
    const names = matches ? resources.filter((resource) => matches(searchText(resource))).map(({ name }) => name) : [];
    found = names.sort((a, b) => (b === typed) - (a === typed));
    graph.mark(matches && found);
    const place = found.indexOf(selected) + 1;
    summary.textContent = matches ? `${place ? `${place.toLocaleString("en")} of ` : ""}${found.length.toLocaleString("en")} found` : "";
    steppers.hidden = found.length < 2;
  }

  function step(by) {
    const place = found.indexOf(state.selected);
    const next = found.at(place < 0 ? Math.min(by, 0) : (place + by) % found.length);
    // With nothing else to step to, the keyboard goes on into the graph.
    if (found.length === 1) graph.goTo(next);
    else graph.reveal(next);
  }

  const box = filterBox("Find a resource", (matches) => update({ matches }));
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    step(event.shiftKey ? -1 : 1);
  });
  return { element: [box, summary, steppers], show: (resources, selected) => update({ resources, selected }) };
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
    resource.why && warningsView([{ message: resource.why }]), faultsView(step?.errors), warningsView(step?.warnings),
    facts(
      ["Type", typeLink(project, resource.type)],
      ["Serves at", resource.servingUrl && webLink(resource.servingUrl)],
      ["Full name", resource.fullName && h("code", resource.fullName)],
      ["Ownership", resource.acquired && "Acquired: it existed already, and will not be deleted"],
      ["Protected by", resource.protection && h("code.protected", resource.protection)],
      ["Updated", timeView(resource.updated)],
      ["Took", step && took(step)],
      ["Depends on", neighbours(resource.dependsOn)],
      ["Will also depend on", neighbours(resource.newDependsOn)],
      ["Needed by", neighbours(resource.neededBy)]),
    step?.fields?.length > 0 && step.action !== "CREATE" && [h("h3", "Changes"), changeBody(step)],
    yaml("Properties", properties), yaml("Access control", resource.accessControl),
  ];
}
