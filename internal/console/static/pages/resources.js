// A deployment's resources and outputs.

import { get, path } from "../api.js";
import { fill, h } from "../dom.js";
import { shortType, splitType, timeView, yamlText } from "../format.js";
import { links } from "../links.js";
import { badge, isRunning, READY, stepStatus, UNCHANGED, UNFINISHED, whyAborted } from "../status.js";
import { chip, copyButton, empty, filteredTable, snippet, table, webLink } from "../widgets.js";
import { readOperation } from "./operation.js";

/** Changes whenever an operation starts or ends. */
export const versionOf = ({ fingerprint, operation }) => [fingerprint, operation?.name, operation?.status].join();

// Numbers count as numbers: api-2 comes before api-10.
const collator = new Intl.Collator("en", { numeric: true });
const byName = (a, b) => collator.compare(a.name, b.name);

const WHY_UNFINISHED = "Its last change failed or was stopped, in an earlier operation. The next update tries again.";

export const searchText = ({ name, type, status, fullName, servingUrl, protection }) =>
  [name, type, status.label, fullName, servingUrl, protection && "protected"].join(" ");

export const noResources = () => empty("No resources", h("p", "They appear here as soon as an operation has planned them."));

/**
 * Returns an update that gives show the resources, each with its status, its step and why it is unfinished.
 * While an operation runs only its steps are read again, and the resources when there are new steps.
 */
export function followResources({ project, route, signal }, show) {
  let version;
  let resources;
  return async (deployment) => {
    const running = isRunning(deployment.operation);
    const steps = running ? (await readOperation(project, deployment.operation.name, signal)).steps : [];
    const latest = `${versionOf(deployment)},${steps.length}`;
    if (latest === version && !running) return;
    if (latest !== version) resources = ((await get(`${route}/resources`, signal)).resources ?? []).sort(byName);
    version = latest;
    const stepsByName = Map.groupBy(steps, (step) => step.resource);
    const untouched = steps.length > 0 || deployment.status === "IN_PREVIEW" ? UNCHANGED : READY;
    show(resources.map((resource) => {
      const own = stepsByName.get(resource.name);
      const step = own?.find(({ state }) => state !== "COMPLETED") ?? own?.[0] ?? resource.update;
      if (step) return { ...resource, step, status: stepStatus(step), why: whyAborted(step, deployment.cause) };
      return resource.unfinished ? { ...resource, status: UNFINISHED, why: WHY_UNFINISHED } : { ...resource, status: untouched };
    }));
  };
}

/** A type's name, as a link to the type browser where the name says which provider has it. */
export function typeLink(project, type, label = type) {
  const { provider, collection } = splitType(type);
  return provider ? h("a", { href: links.type(project, provider, collection), title: type }, label) : label;
}

export const protectedMark = ({ protection }) =>
  protection && [" ", h("span.chip.protected", { title: `Cannot be deleted while it has ${protection}` }, "protected")];

export function resourcesTab(page) {
  const { project, name } = page;
  const list = filteredTable({
    label: "Filter by name, type, state or address",
    text: searchText,
    none: noResources(),
    columns: {
      Name: (r) => [h("a.name", { href: links.resource(project, name, r.name) }, r.name), r.acquired && [" ", chip("acquired")], protectedMark(r)],
      State: (r) => badge(r.status),
      Type: (r) => h("span.nowrap", typeLink(project, r.type, shortType(r.type))),
      Address: (r) => h("code", r.servingUrl ? webLink(r.servingUrl) : r.fullName),
      Updated: (r) => timeView(r.updated),
    },
  });
  const row = ({ name, type, status, acquired, protection, servingUrl, fullName, updated }) => ({ name, type, status, acquired, protection, servingUrl, fullName, updated });
  return { content: list.element, update: followResources(page, (resources) => list.show(resources.map(row))) };
}

export function outputsTab({ route, signal }) {
  const content = h("div");
  let version;
  const update = async (deployment) => {
    if (versionOf(deployment) === version) return;
    const manifest = deployment.manifest && await get(route + path`/manifests/${deployment.manifest}`, signal);
    version = versionOf(deployment);
    fill(content, manifest?.outputs?.length ? outputsTable(manifest.outputs) : empty("No outputs",
      h("p", "A config's outputs appear here once it has been applied."),
      snippet("outputs:\n- name: url\n  value: $(ref.web.uri)")));
  };
  return { content, update };
}

function outputsTable(outputs) {
  const valueView = ({ value }) => {
    const text = typeof value === "string" ? value : yamlText(value);
    return h("div.output", h("pre", webLink(text)), copyButton(text));
  };
  return table({ Name: ({ name }) => h("strong", name), Value: valueView }, outputs).element;
}
