// Every deployment that the caller may view: its state, drift and staleness, and the outputs that tie it to others.

import { getPages } from "../api.js";
import { h, liveList } from "../dom.js";
import { timeView } from "../format.js";
import { links, remember } from "../links.js";
import { badge, deploymentStatus } from "../status.js";
import { watch } from "../watch.js";
import { empty, filteredTable, navLink } from "../widgets.js";
import { outputGraph } from "./uses.js";

const DRIFT = {
  IN_SYNC: { label: "In sync", tone: "good" },
  DRIFTED: { label: "Drifted", tone: "warn" },
  UNKNOWN: { label: "Drift unknown", tone: "wait" },
};

// The groups that the tiles count and choose. Rows come in the order of the first one with a tone that they are in.
const GROUPS = [
  { key: "", label: "Deployments", has: () => true },
  { key: "unfinished", label: "Failed or unfinished", tone: "bad", has: (d) => ["FAILED", "STOPPED", "INCOMPLETE"].includes(d.state) },
  { key: "drifted", label: "Drifted", tone: "warn", has: (d) => d.drift.state === "DRIFTED" },
  { key: "stale", label: "Stale", tone: "warn", has: (d) => d.stale },
  { key: "running", label: "Running", tone: "busy", has: (d) => d.state === "RUNNING" },
  { key: "unknown", label: "Drift unknown", has: (d) => d.drift.state === "UNKNOWN" },
];

function rankOf(row) {
  const rank = GROUPS.findIndex(({ tone, has }) => tone && has(row));
  return rank < 0 ? GROUPS.length : rank;
}

function rowOf(deployment) {
  const { project, name, status, drift, stale = false, uses = [] } = deployment;
  return { name: `${project}/${name}`, project, deployment: name, state: status, status: deploymentStatus(deployment), drift, stale, uses };
}

export const estateHeading = (current) => [
  h("h1", "Estate"),
  h("nav.tabs", { "aria-label": "Estate" }, navLink("Overview", links.estate(), current === "Overview"), navLink("Owners", links.owners(), current === "Owners")),
];

export async function estatePage({ query, signal }) {
  let rows = [];
  let chosen = GROUPS.find(({ key }) => key === query.get("only")) ?? GROUPS[0];
  const tiles = h("div.tiles", { role: "group", "aria-label": "Show only" });
  const showTiles = liveList(tiles, (tile) => tileView(tile, choose), ({ key }) => key);
  const graph = outputGraph();
  const list = deploymentsTable(graph);

  function choose(key) {
    chosen = GROUPS.find((group) => group.key === key);
    remember("only", key);
    draw();
  }
  function draw() {
    showTiles(GROUPS.map(({ has, ...group }) => ({ ...group, size: rows.filter(has).length, pressed: group.key === chosen.key })));
    list.show(rows.filter(chosen.has));
  }
  await watch(signal, async () => {
    const { items } = await getPages("/deployments", "deployments", signal);
    const latest = items.map(rowOf);
    graph.show(latest);
    rows = latest.map((row) => ({ ...row, inGraph: graph.has(row.name) })).sort((a, b) => rankOf(a) - rankOf(b));
    draw();
  });
  return [estateHeading("Overview"), tiles, graph.element, list.element];
}

const tileView = ({ key, label, tone, size, pressed }, choose) =>
  h("button.card.tile", { type: "button", "aria-pressed": String(pressed), "data-tone": size > 0 && tone, onclick: () => choose(key) },
    h("strong", size.toLocaleString("en")), h("span", label));

const staleSources = ({ project, uses }) =>
  [...new Set(uses.filter(({ stale }) => stale).map((use) => (use.project === project ? use.deployment : `${use.project}/${use.deployment}`)))];

function deploymentsTable(graph) {
  return filteredTable({
    label: "Filter by name, project or state",
    text: (d) => [d.name, d.status.label, DRIFT[d.drift.state].label, d.stale && "stale"].join(" "),
    none: empty("No deployments here"),
    columns: {
      Deployment: (d) => [h("a.name", { href: links.deployment(d.project, d.deployment) }, d.deployment), " ", h("span.muted.nowrap", d.project)],
      State: (d) => badge(d.status),
      Drift: ({ project, deployment, drift }) => h("a.drift", { href: links.deployment(project, deployment, "drift") },
        badge(DRIFT[drift.state]), timeView(drift.checkTime)),
      Inputs: (d) => (d.stale
        ? [badge({ label: "Stale", tone: "warn" }), h("span.muted.small", ` from ${staleSources(d).join(", ")}`)]
        : d.uses.length > 0 && h("span.muted", "Inputs up to date")),
      Graph: (d) => d.inGraph && h("button.chip.nowrap", { type: "button", onclick: () => graph.goTo(d.name) }, "Find in graph"),
    },
  });
}
