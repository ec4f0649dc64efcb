import { path } from "../api.js";
import { h } from "../dom.js";
import { timeView, took } from "../format.js";
import { links } from "../links.js";
import { badge, deploymentStatus, isRunning, operationTitle } from "../status.js";
import { chip, watchedTable } from "../widgets.js";
import { firstDeployment } from "./first.js";

const labelTexts = ({ labels }) => (labels ?? []).map(({ key, value }) => `${key}: ${value}`);

export const labelChips = (deployment) => labelTexts(deployment).map((text) => chip(text));

export async function deploymentsPage({ project, signal }) {
  const list = await watchedTable({
    route: path`/projects/${project}/deployments`, field: "deployments", signal,
    isBusy: ({ operation }) => isRunning(operation),
    label: "Filter by name, state or label",
    text: (d) => [d.name, d.description, deploymentStatus(d).label, ...labelTexts(d)].join(" "),
    none: firstDeployment(project),
    columns: {
      Name: (d) => [h("a.name", { href: links.deployment(project, d.name) }, d.name), d.description && h("div.muted.small", d.description)],
      State: (d) => badge(deploymentStatus(d)),
      Labels: (d) => d.labels?.length > 0 && h("div.chips", labelChips(d)),
      "Last operation": ({ operation }) => operation && [
        h("a", { href: links.operation(project, operation.name) }, operationTitle(operation)),
        h("span.muted", [" ", took(operation) && `in ${took(operation)} `, operation.user && `by ${operation.user}`]),
      ],
      Updated: (d) => timeView(d.updated),
    },
  });
  return [h("h1", "Deployments"), list];
}
