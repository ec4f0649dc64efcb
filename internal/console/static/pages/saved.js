// A saved plan: what it does, who wants it and who agrees. It has the console's only writes.

import { get, path, post } from "../api.js";
import { driftedChanges, plannedChanges, planSummary } from "../changes.js";
import { fileView } from "../code.js";
import { confirmPlan } from "../confirm.js";
import { h, liveView } from "../dom.js";
import { faultsView, warningsView } from "../faults.js";
import { count, fullTime, timeView } from "../format.js";
import { links } from "../links.js";
import { approvalCount, planStatus, planTitle } from "../planstatus.js";
import { badge } from "../status.js";
import { watch } from "../watch.js";
import { chips, crumbs, disclosure, empty, facts, webLink } from "../widgets.js";
import { labelChips } from "./deployments.js";

export async function savedPlanPage({ project, name, id, signal }) {
  const route = path`/projects/${project}/deployments/${name}`;
  const planRoute = route + path`/plans/${id}`;
  const heading = h("div");
  let plan;

  const approve = async () => {
    show({ ...plan, ...await post(`${planRoute}:approve`, {}) });
    heading.querySelector(".verdict").focus();
  };
  const apply = async () => {
    const operation = await post(`${route}:apply`, { plan: plan.id });
    if (!signal.aborted) location.hash = links.operation(project, operation.name);
  };
  const showHeading = liveView(heading, (summary) => headingView(summary, {
    onApprove: () => confirmPlan(plan, "Approve", approve, signal),
    onApply: () => confirmPlan(plan, "Apply", apply, signal),
  }));
  function show(latest) {
    plan = latest;
    const { changes, drift, warnings, source, ...summary } = plan;
    showHeading(summary);
  }

  await watch(signal, async () => {
    try {
      show(await get(planRoute, signal));
    } catch (error) {
      if (error.status !== 404 || !plan) throw error;
      show({ ...plan, state: "GONE", caller: {} });
      return "done";
    }
    return plan.state === "USED" || plan.state === "EXPIRED" ? "done" : "idle";
  });
  // What a plan would do never changes, so that is drawn once.
  return [crumbs(["Review", links.review()], [project, links.deployments(project)]), heading, contentView(plan)];
}

function headingView(plan, { onApprove, onApply }) {
  const { caller, approvals = [] } = plan;
  const button = (id, label, isNext, onclick) => h(isNext ? "button.primary" : "button", { id, type: "button", onclick }, label);
  const isReady = plan.state === "READY";
  return [
    h("div.title", h("h1", planTitle(plan)), badge(planStatus(plan))),
    plan.message && h("p.plan-message", plan.message),
    h("div.inline", facts(
      ["Author", plan.author],
      ["Saved", timeView(plan.created)],
      ["Expires", plan.state !== "USED" && (plan.expires ? fullTime(plan.expires) : "With the pending preview")],
      ["Commit", plan.commit && h("code", plan.commit)],
      ["CI run", plan.link && webLink(plan.link)],
      ["Id", h("code", plan.id)])),
    h("section.card.review", { "aria-label": "Approvals", "data-tone": planStatus(plan).tone },
      h("div",
        h("p.verdict", { tabindex: -1 }, verdictOn(plan)),
        h("p.approvals", h("span.muted", `Approvals: ${approvalCount(plan).toLowerCase()}`),
          approvals.map(({ by, time }) => h("span.approval", by, " ", timeView(time))))),
      h("div.choices",
        caller.mayApprove && button("approve", "Approve…", !isReady, onApprove),
        caller.mayApply && button("apply", isReady ? "Apply…" : "Apply as admin…", isReady, onApply))),
  ];
}

/** Says how the plan stands, and why the caller can or cannot act on it. */
function verdictOn(plan) {
  const { project, deployment, operation } = plan;
  switch (plan.state) {
    case "USED": return ["This plan was used, and a plan runs once. ", h("a", { href: links.operation(project, operation) }, "See how its operation went.")];
    case "OUT_OF_DATE": return [h("a", { href: links.deployment(project, deployment) }, deployment), " has changed since this plan was made, so it cannot be applied. Save a new one."];
    case "EXPIRED": return "This plan has expired, so it cannot be applied. Save a new one.";
    case "GONE": return "This plan was discarded, or removed with its preview or its deployment.";
    case "REFUSED": return "This plan has a change that no approval allows. Mend that, and save a new plan.";
    case "READY": return plan.caller.mayApply ? "This plan is ready, and you can apply it." : `This plan is ready. It takes an editor of ${project} to apply it.`;
    default: return whileWaiting(plan);
  }
}

function whileWaiting({ project, approvals = [], approvalsNeeded, caller }) {
  const yours = {
    READER: `You are not an editor of ${project}, so you cannot approve it.`,
    UNNAMED: "Your token does not say who you are, so it cannot approve. Sign in with one that has an e-mail address.",
    AUTHOR: "You are its author, so you cannot approve it.",
    APPROVER: "You have approved it.",
    EDITOR: "You can approve it.",
  };
  const missing = count(approvalsNeeded - approvals.length, approvals.length > 0 ? "more approval" : "approval");
  return [`This plan waits for ${missing}. `, yours[caller.part]];
}

function contentView(plan) {
  const { changes, drift, warnings = [], source } = plan;
  const refusals = changes.flatMap((change) => change.refusals ?? []);
  const isViolation = ({ code }) => code === "POLICY_VIOLATION";
  const tolerated = warnings.filter(isViolation);
  return [
    refusals.length + tolerated.length > 0 && h("section.violations", h("h2", "Violations"), faultsView(refusals), warningsView(tolerated)),
    h("h2.plan-summary", changes.length > 0 ? `Changes: ${planSummary(changes)}` : "Changes"),
    // Drift has its own section below.
    warningsView(warnings.filter((warning) => !isViolation(warning) && warning.code !== "DRIFT")),
    h("div.inline", settingsView(plan)),
    changes.length > 0 ? plannedChanges(changes) : empty("No resource changes"),
    drift?.length > 0 && [h("h2", "Changed outside the gateway, and kept"), driftedChanges(drift)],
    source && [h("h2", "Config"), h("div.changes", filesOf(source).map(fileSection))],
  ];
}

/** What the plan does besides its changes to resources. */
function settingsView({ project, deployment, kind, manifest, description, labels, changedOutputs }) {
  return facts(
    ["The deployment itself", kind === "DESTROY" && "Is deleted, with its manifests and plans"],
    ["Applies the manifest", manifest && h("a", { href: links.deployment(project, deployment, "manifests", { to: manifest }) }, manifest)],
    ["Sets the description", description !== undefined && (description || "(none)")],
    ["Sets the labels", labels && (labels.length > 0 ? h("div.chips", labelChips({ labels })) : "(none)")],
    ["Outputs that may change", changedOutputs && chips(changedOutputs)]);
}

const filesOf = ({ configName, config, imports = [] }) => [{ name: configName || "Config", content: config }, ...imports];

const fileSection = ({ name, content }) => disclosure(".card.file", h("strong", name), () => fileView(content));
