// The plan tab.

import { get } from "../api.js";
import { driftedChanges, plannedChanges, planSummary } from "../changes.js";
import { fill, h } from "../dom.js";
import { warningsView } from "../faults.js";
import { links } from "../links.js";
import { isRunning } from "../status.js";
import { empty, snippet } from "../widgets.js";
import { versionOf } from "./resources.js";

export function planTab({ route, signal }) {
  const content = h("div");
  let version;
  const update = async (deployment) => {
    if (versionOf(deployment) === version) return;
    try {
      fill(content, deployment.status === "IN_PREVIEW" ? planView(deployment, await get(`${route}:plan`, signal)) : noPlanView(deployment));
      version = versionOf(deployment);
    } catch (error) {
      // Another preview has begun or failed since the deployment was read, which the next refresh shows.
      if (error.status !== 409 && !error.faults?.length) throw error;
    }
  };
  return { content, update };
}

function noPlanView({ project, name, preview, cause }) {
  if (!preview || !cause) {
    return empty("No preview is waiting",
      h("p", "Preview an update to see here what it would change. Saved plans are under ", h("a", { href: links.review({ q: name }) }, "Review"), "."),
      snippet(`gcloud deployment-manager deployments update ${name} --config config.yaml --preview`));
  }
  if (isRunning(cause)) return empty("Working out the plan", h("p", "It will appear here as soon as it is ready."));
  return empty("The preview did not finish",
    h("p", "It left no plan, and changed nothing. ", h("a", { href: links.operation(project, cause.name) }, "See its operation"), "."));
}

function planView({ project, name, preview }, { changes, drift, warnings, changedOutputs }) {
  const outputs = changedOutputs?.length > 0 && `These outputs are new, or may change: ${changedOutputs.join(", ")}.`;
  return [
    changes?.length > 0 &&
      h("p.toolbar", h("strong", `Plan: ${planSummary(changes)}.`), h("span.muted", "Nothing changes until the preview is applied."),
        preview.plan && h("a.aside", { href: links.plan(project, name, preview.plan) }, "Review it")),
    // Drift has its own section below.
    warningsView(warnings?.filter(({ code }) => code !== "DRIFT")),
    changes?.length
      ? [plannedChanges(changes), outputs && h("p.muted", outputs)]
      : empty(outputs ? "No resource changes" : "Nothing to change", h("p", outputs || "The previewed config matches what is deployed.")),
    drift?.length > 0 && [h("h2", "Changed outside the gateway, and kept"), driftedChanges(drift)],
  ];
}
