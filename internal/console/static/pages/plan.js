// The plan tab.

import { get } from "../api.js";
import { driftedChanges, plannedChanges, planSummary } from "../changes.js";
import { fill, h } from "../dom.js";
import { warningsView } from "../faults.js";
import { empty, snippet } from "../widgets.js";
import { versionOf } from "./resources.js";

export function planTab({ route, signal }) {
  const content = h("div");
  let version;
  const update = async (deployment) => {
    if (versionOf(deployment) === version) return;
    const plan = deployment.preview && await get(`${route}:plan`, signal);
    version = versionOf(deployment);
    fill(content, plan ? planView(plan) : empty("No preview is waiting",
      h("p", "Preview an update to see here what it would change."),
      snippet(`gcloud deployment-manager deployments update ${deployment.name} --config config.yaml --preview`)));
  };
  return { content, update };
}

function planView({ changes, drift, warnings }) {
  return [
    // Drift has its own section below.
    warningsView(warnings?.filter(({ code }) => code !== "DRIFT")),
    changes?.length
      ? [h("p.toolbar", h("strong", `Plan: ${planSummary(changes)}.`), h("span.muted", "Nothing changes until the preview is applied.")), plannedChanges(changes)]
      : empty("Nothing to change", h("p", "The previewed config matches what is deployed.")),
    drift?.length > 0 && [h("h2", "Changed outside the gateway, and kept"), driftedChanges(drift)],
  ];
}
