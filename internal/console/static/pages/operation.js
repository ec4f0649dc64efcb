// The list of a deployment's operations, and one operation's steps on a timeline.

import { get, path } from "../api.js";
import { changeBody } from "../changes.js";
import { fill, h, liveList, liveView, setStyle } from "../dom.js";
import { faultsView, warningsView } from "../faults.js";
import { count, duration, fullTime, timeView, took } from "../format.js";
import { links } from "../links.js";
import { badge, isRunning, operationStatus, operationTitle, stepStatus, tallyView } from "../status.js";
import { watch } from "../watch.js";
import { crumbs, disclosure, empty, facts, filterBox, watchedTable } from "../widgets.js";

export async function readOperation(project, name, signal) {
  const operation = await get(path`/projects/${project}/operations/${name}?steps=true`, signal);
  return { ...operation, steps: operation.steps ?? [] };
}

export async function operationsTab({ project, route, signal }) {
  const content = await watchedTable({
    route: `${route}/operations`, field: "operations", signal, isBusy: isRunning,
    label: "Filter by kind, state or user",
    text: (op) => [operationTitle(op), operationStatus(op).label, op.user, op.name].join(" "),
    none: empty("No operations"),
    columns: {
      Operation: (op) => h("a.name", { href: links.operation(project, op.name) }, operationTitle(op)),
      State: (op) => badge(operationStatus(op)),
      Started: (op) => timeView(op.created),
      Took: (op) => h("span.nowrap", took(op)),
      By: (op) => op.user,
      Notes: (op) => h("span.muted.clipped", op.errors?.[0]?.message ?? (op.warnings?.length > 0 && count(op.warnings.length, "warning"))),
    },
  });
  return { content };
}

export async function operationPage({ project, name, signal }) {
  const heading = h("div");
  const showHeading = liveView(heading, headingView);
  const timeline = timelineView();
  await watch(signal, async () => {
    const { steps, ...operation } = await readOperation(project, name, signal);
    showHeading(operation);
    timeline.show(operation, steps);
    return isRunning(operation) ? "busy" : "done";
  });
  return [heading, timeline.element];
}

function headingView(operation) {
  const { project, deployment } = operation;
  return [
    crumbs(["Deployments", links.deployments(project)], [deployment, links.deployment(project, deployment)],
      ["Operations", links.deployment(project, deployment, "operations")]),
    h("div.title", h("h1", `${operationTitle(operation)} ${deployment}`), badge(operationStatus(operation))),
    h("div.inline", facts(["Started", fullTime(operation.created)], ["Took", took(operation)], ["By", operation.user], ...provenanceFacts(operation), ["Name", h("code", operation.name)])),
    faultsView(operation.errors), warningsView(operation.warnings),
  ];
}

// A bar's place is worked out by the style sheet from its own times and the list's --total, so
// time passes without a step being drawn again.
function timelineView() {
  const list = h("div.steps");
  const [tally, scale] = [h("div.aside"), h("span.scale")];
  const showRows = liveList(list, stepView);
  let rows = [];
  let matches;
  const draw = () => showRows(rows.filter(({ step }) => !matches || matches(`${step.resource} ${step.type} ${stepStatus(step).label}`)));
  const steps = h("div",
    h("div.toolbar", filterBox("Filter steps", (test) => { matches = test; draw(); }), tally),
    h("div.card", h("div.steps-head", h("span", "Resource"), h("span", "State"), scale, h("span.took", "Took")), list));
  const none = h("div");

  function show(operation, all) {
    const origin = Date.parse(operation.started ?? operation.created);
    const since = (time) => time && Date.parse(time) - origin;
    rows = all.map((step) => ({ step, start: since(step.started), end: since(step.ended) }))
      .sort((a, b) => (a.start ?? Number.MAX_VALUE) - (b.start ?? Number.MAX_VALUE));
    const total = rows.reduce((most, { start, end }) => Math.max(most, end ?? start ?? 0), since(operation.ended) ?? Date.now() - origin);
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

function stepView({ step, start, end }) {
  const status = stepStatus(step);
  const bar = start !== undefined && h("i", { "data-tone": status.tone, style: { "--start": start, "--end": end ?? "var(--total)" } });
  const summary = [h("strong", { title: step.resource }, step.resource), h("span", badge(status)), h("span.track", bar), h("span.took", took(step))];
  return disclosure(".step", summary, () => h("div.step-body",
    h("p.note", h("code", step.fullName ?? step.type)), faultsView(step.errors), warningsView(step.warnings), changeBody(step)));
}

function provenanceFacts({ user, provenance: { author, message, commit, approvals } = {} }) {
  return [
    ["Author", author !== user && author], ["Message", message], ["Commit", commit],
    ["Approved by", approvals?.map(({ by }) => by).join(", ")],
  ].filter(([, value]) => value);
}
