// A deployment's heading and tabs.

import { ApiError, get, path } from "../api.js";
import { fill, h, liveView } from "../dom.js";
import { faultsView } from "../faults.js";
import { count, timeView, took } from "../format.js";
import { links, reopen } from "../links.js";
import { badge, deploymentStatus, isRunning, operationTitle } from "../status.js";
import { watch } from "../watch.js";
import { crumbs, empty, navLink } from "../widgets.js";
import { labelChips } from "./deployments.js";
import { driftTab } from "./drift.js";
import { graphTab } from "./graph.js";
import { manifestsTab } from "./manifests.js";
import { operationsTab } from "./operation.js";
import { planTab } from "./plan.js";
import { outputsTab, resourcesTab } from "./resources.js";

// A tab returns its content, and an update that is given the deployment each time it has been read.
const TABS = new Map(Object.entries({
  Graph: graphTab, Resources: resourcesTab, Outputs: outputsTab, Plan: planTab,
  Drift: driftTab, Operations: operationsTab, Manifests: manifestsTab,
}));

export async function deploymentPage({ project, name, tab = "graph", query, signal }) {
  const title = [...TABS.keys()].find((label) => label.toLowerCase() === tab);
  if (!title) throw new ApiError(404, "A deployment has no such page.");
  const route = path`/projects/${project}/deployments/${name}`;
  const { content, update } = await TABS.get(title)({ project, name, route, query, signal });
  const heading = h("div");
  const showHeading = liveView(heading, headingView);
  const body = h("div.tab",
    h("nav.tabs", { "aria-label": "Deployment" }, [...TABS.keys()].map((label) =>
      navLink(label, links.deployment(project, name, label.toLowerCase()), label === title))),
    content);

  let deployment;
  await watch(signal, async () => {
    try {
      const latest = await get(route, signal);
      if (deployment && latest.created !== deployment.created) {
        reopen(); // it is another deployment of the same name, so nothing on the page holds
        return "done";
      }
      deployment = latest;
      await update?.(deployment);
    } catch (error) {
      if (error.status !== 404 || !deployment || await exists(route, signal)) throw error;
      showHeading({ name, deleted: true });
      fill(body, empty("This deployment has been deleted", h("p", "If it is made again, it will appear here.")));
      return "idle";
    }
    showHeading(deployment);
    return isRunning(deployment.operation) ? "busy" : "idle";
  });
  return [crumbs(["Deployments", links.deployments(project)]), heading, body];
}

const exists = (route, signal) => get(route, signal).then(() => true, (error) => error.status !== 404);

function headingView(deployment) {
  const { project, name, description, deleted } = deployment;
  const operation = deployment.cause ?? deployment.operation;
  const errors = operation?.errors ?? [];
  const toOperation = (text) => h("a", { href: links.operation(project, operation.name) }, text);
  return [
    h("div.title",
      h("h1", name), badge(deleted ? { label: "Deleted", tone: "idle" } : deploymentStatus(deployment)), labelChips(deployment),
      operation && h("span.muted.aside", toOperation(operationTitle(operation)), " ", timeView(operation.created),
        operation.user && ` by ${operation.user}`, took(operation) && `, in ${took(operation)}`,
        operation.warnings?.length > 0 && [", with ", toOperation(count(operation.warnings.length, "warning"))])),
    description && h("p.muted.description", description),
    faultsView(errors.slice(0, 1)),
    errors.length > 1 && h("p", toOperation(`See all ${count(errors.length, "error")}`)),
  ];
}
