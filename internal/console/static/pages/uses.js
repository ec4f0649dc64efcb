// The graph of deployments that use each other's outputs.

import { h, liveView } from "../dom.js";
import { Graph } from "../graph/graph.js";
import { links } from "../links.js";
import { badge } from "../status.js";
import { batched, chip } from "../widgets.js";

const LINKS_AT_FIRST = 24;
// A deployment whose output is used, in a project that the caller may not view.
const UNSEEN = { label: "Not visible", tone: "wait" };

const sourceOf = (use) => `${use.project}/${use.deployment}`;

function nodeStatus({ state, status, drift, stale }) {
  const troubles = [drift.state === "DRIFTED" && "Drifted", stale && "Stale"].filter(Boolean);
  return state === "READY" && troubles.length > 0 ? { label: troubles.join(" · "), tone: "warn" } : status;
}

/** The deployments that give or take an output, as the graph's nodes. Each has its project for a type. */
function nodesOf(rows) {
  const uses = rows.flatMap((row) => row.uses);
  const linked = new Map(uses.map((use) => [sourceOf(use), { project: use.project, deployment: use.deployment, status: UNSEEN, uses: [] }]));
  for (const row of rows) {
    if (row.uses.length > 0 || linked.has(row.name)) linked.set(row.name, { ...row, status: nodeStatus(row) });
  }
  const namesakes = Map.groupBy(linked.values(), ({ deployment }) => deployment);
  const nameOf = (id) => (namesakes.get(linked.get(id).deployment).length > 1 ? id : linked.get(id).deployment);
  return [...linked].map(([id, { project, deployment, status, uses: own }]) => ({
    id, name: nameOf(id), type: project, project, deployment, status,
    inputs: own.map((use) => ({ other: nameOf(sourceOf(use)), output: use.output, stale: use.stale })),
    dependsOn: own.map((use) => nameOf(sourceOf(use))),
  }));
}

/** Its has and goTo take a deployment as PROJECT/NAME. */
export function outputGraph() {
  let nodes = [];
  let names = new Map();
  let selected;
  const graph = new Graph((name) => {
    selected = name;
    showSelected();
  });
  const panel = h("aside.card.panel", { "aria-label": "Deployment", onkeydown: ({ key }) => key === "Escape" && graph.dismiss() });
  const showPanel = liveView(panel, (node) => node && panelView(node, graph));
  const element = h("section.uses",
    h("div.toolbar", h("h2", "Outputs between deployments"), h("div.aside", graph.controls)),
    h("div.stage", graph.element, panel));

  function showSelected() {
    const node = nodes.find(({ name }) => name === selected);
    const consumers = nodes.flatMap(({ name, inputs }) => inputs.filter(({ other }) => other === selected).map((use) => ({ ...use, other: name })));
    panel.hidden = !node;
    showPanel(node && { ...node, consumers });
  }
  function show(rows) {
    nodes = nodesOf(rows);
    names = new Map(nodes.map(({ id, name }) => [id, name]));
    element.hidden = nodes.length === 0;
    graph.show(nodes);
    showSelected();
  }
  function goTo(id) {
    element.scrollIntoView({ block: "nearest" });
    graph.goTo(names.get(id));
  }
  return { element, show, goTo, has: (id) => names.has(id) };
}

function panelView({ project, deployment, status, inputs, consumers }, graph) {
  const linkView = ([other, uses]) => h("p.chips",
    h("button.chip", { type: "button", onclick: () => graph.goTo(other) }, other),
    uses.map(({ output, stale }) => (stale ? chip(`${output}: stale`, "warn") : chip(output))));
  const section = (title, uses) =>
    uses.length > 0 && [h("h3", title), batched([...Map.groupBy(uses, ({ other }) => other)], linkView, LINKS_AT_FIRST)];
  return [
    h("div.title", h("h2", status.label === UNSEEN.label ? deployment : h("a", { href: links.deployment(project, deployment) }, deployment)), badge(status),
      h("button.quiet.aside", { type: "button", "aria-label": "Close", onclick: () => graph.dismiss() }, "×")),
    section("Uses outputs of", inputs), section("Its outputs are used by", consumers),
  ];
}
