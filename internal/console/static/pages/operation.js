// The list of a deployment's operations, and one operation's steps on a timeline.

import { get, path } from "../api.js";
import { changeBody } from "../changes.js";
import { fill, h, liveList, liveView, setStyle } from "../dom.js";
import { faultsView, warningsView } from "../faults.js";
import { count, duration, fullTime, timeView, took } from "../format.js";
import { links, remember } from "../links.js";
import { nameViews } from "../names.js";
import { badge, isRunning, operationStatus, operationTitle, stepStatus, tallyView, whyAborted } from "../status.js";
import { watch } from "../watch.js";
import { crumbs, disclosure, empty, facts, filterBox, noMatch, watchedTable } from "../widgets.js";

export async function readOperation(project, name, signal) {
  const operation = await get(path`/projects/${project}/operations/${name}?steps=true`, signal);
  return { ...operation, steps: operation.steps ?? [] };
}

export async function operationsTab({ project, route, signal }) {
  const content = await watchedTable({
    route: `${route}/operations`, field: "operations", signal, isBusy: isRunning,
    label: "Filter by kind, state or user",
    text: (op) => [operationTitle(op), operationStatus(op).label, op.user, op.name, op.manifest, op.provenance?.message, op.errors?.[0]?.message].join(" "),
    none: empty("No operations"),
    columns: {
      Operation: (op) => h("a.name", { href: links.operation(project, op.name) }, operationTitle(op)),
      State: (op) => badge(operationStatus(op)),
      Started: (op) => timeView(op.created),
      Took: (op) => took(op) && h("span.nowrap", took(op)),
      By: (op) => op.user,
      Notes: (op) => noteOn(op) && h("span.muted.clipped", noteOn(op)),
    },
  });
  return { content };
}

const noteOn = ({ errors, warnings, provenance }) =>
  errors?.[0]?.message ?? provenance?.message ?? (warnings?.length > 0 && count(warnings.length, "warning"));

export async function operationPage({ project, name, query, signal }) {
  const heading = h("div");
  const showHeading = liveView(heading, headingView);
  const timeline = timelineView(query.get("sort") === "took");
  await watch(signal, async () => {
    const { steps, ...operation } = await readOperation(project, name, signal);
    showHeading(operation);
    timeline.show(operation, steps);
    return isRunning(operation) ? "busy" : "done";
  });
  return [heading, timeline.element];
}

function headingView(operation) {
  const { project, deployment, manifest } = operation;
  const toManifest = manifest && h("a", { href: links.deployment(project, deployment, "manifests", { to: manifest }) }, manifest);
  return [
    crumbs(["Deployments", links.deployments(project)], [deployment, links.deployment(project, deployment)],
      ["Operations", links.deployment(project, deployment, "operations")]),
    h("div.title", h("h1", `${operationTitle(operation)} ${deployment}`), badge(operationStatus(operation))),
    h("div.inline", facts(["Started", fullTime(operation.created)], ["Took", took(operation)], ["By", operation.user],
      ...provenanceFacts(operation), ["Manifest", toManifest], ["Name", h("code", operation.name)])),
    faultsView(operation.errors), warningsView(operation.warnings),
  ];
}

// A bar's place is worked out by the style sheet from its own times and the list's --total, so
// time passes without a step being drawn again.
function timelineView(longestFirst) {
  const list = h("div.steps");
  const [tally, scale, unmatched] = [h("div.aside"), h("span.scale"), noMatch()];
  let rows = [];
  let total = 0;
  let nameView;
  let matches;
  // A replacement has two steps of one name.
  const showRows = liveList(list, (row, previous) => stepView(row, nameView, previous?.open), ({ step }) => [step.resource, step.action === "DELETE"].join());
  const length = ({ start, end }) => (start === undefined ? -1 : (end ?? total) - start);
  const byStart = (a, b) => (a.start ?? Number.MAX_VALUE) - (b.start ?? Number.MAX_VALUE);
  const draw = () => {
    const found = rows.filter(({ step }) => !matches || matches([step.resource, step.type, step.fullName, stepStatus(step).label].join(" ")));
    showRows(found.sort(longestFirst ? (a, b) => length(b) - length(a) : byStart));
    unmatched.hidden = found.length > 0;
    sorter.ariaPressed = longestFirst;
  };
  const switchOrder = () => {
    longestFirst = !longestFirst;
    remember("sort", longestFirst && "took");
    draw();
  };
  const sorter = h("button", { id: "longest-first", type: "button", onclick: switchOrder }, "Longest first");
  const steps = h("div",
    h("div.toolbar", filterBox("Filter steps", (test) => { matches = test; draw(); }), sorter, tally),
    h("div.card", h("div.steps-head", h("span", "Resource"), h("span", "State"), scale, h("span.took", "Took")), list), unmatched);
  const none = h("div");

  function show(operation, all) {
    const origin = Date.parse(operation.started ?? operation.created);
    const since = (time) => time && Date.parse(time) - origin;
    if (all.length !== rows.length) nameView = nameViews(all.map(({ resource }) => resource));
    rows = all.map((step) => ({ step, start: since(step.started), end: since(step.ended), why: whyAborted(step, operation) }));
    total = rows.reduce((most, { start, end }) => Math.max(most, end ?? start ?? 0), since(operation.ended) ?? Date.now() - origin);
    setStyle(list, { "--total": Math.max(1, total) });
    fill(scale, h("span", "0"), h("span", duration(total)));
    fill(tally, tallyView(all.map(stepStatus)));
    fill(none, all.length === 0 && noSteps(operation));
    steps.hidden = all.length === 0;
    draw();
  }
  return { element: [steps, none], show };
}

function noSteps(operation) {
  return isRunning(operation) ? empty("Planning…") : empty("No steps", h("p", "This operation changed no resource."));
}

function stepView({ step, start, end, why }, nameView, open) {
  const status = stepStatus(step);
  const name = Object.assign(nameView(step.resource), { title: step.resource });
  const bar = start !== undefined && h("i", { "data-tone": status.tone, style: { "--start": start, "--end": end ?? "var(--total)" } });
  const summary = [name, h("span.state", badge(status)), h("span.track", bar), h("span.took", took(step))];
  return disclosure(".step", summary, () => h("div.step-body",
    h("p.note", h("code", step.fullName ?? step.type)), why && warningsView([{ message: why }]),
    faultsView(step.errors), warningsView(step.warnings), changeBody(step)), open);
}

function provenanceFacts({ user, provenance: { author, message, commit, approvals } = {} }) {
  return [
    ["Author", author !== user && author], ["Message", message], ["Commit", commit],
    ["Approved by", approvals?.map(({ by }) => by).join(", ")],
  ];
}
