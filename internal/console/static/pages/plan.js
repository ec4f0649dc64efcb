// The plan and drift tabs.

import { get } from "../api.js";
import { driftedChanges, plannedChanges, planSummary } from "../changes.js";
import { fill, h } from "../dom.js";
import { errorView, warningsView } from "../faults.js";
import { count, timeView } from "../format.js";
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

// A check reads every resource from its API, so it runs when asked and is never repeated by itself.
export function driftTab({ route, signal }) {
  const result = h("div");
  const status = h("span.muted.aside", { role: "status" });
  const summary = h("strong");
  let checking = false;
  const check = async () => {
    if (checking) return;
    checking = true;
    fill(status, "Reading the live resources…");
    try {
      const { changes, warnings } = await get(`${route}:drift`, signal);
      fill(summary, changes?.length > 0 && `${count(changes.length, "resource")} changed outside the gateway.`);
      fill(result, warningsView(warnings), driftView(changes));
      fill(status, "Checked ", timeView(new Date().toISOString()));
    } catch (error) {
      fill(summary, "The check failed.");
      fill(result, errorView(error));
      fill(status);
    }
    checking = false;
  };
  check();
  return { content: [h("div.toolbar", summary, status, h("button", { type: "button", onclick: check }, "Check again")), result] };
}

function driftView(changes) {
  if (!changes?.length) return empty("No drift", h("p", "Every declared field is as the gateway left it."));
  return [
    driftedChanges(changes),
    h("p.muted", "Updates keep drifted fields. ", h("code", "gateway apply --fix-drift"), " puts the config's values back."),
  ];
}
