// What to call the state of a deployment, operation or step, and its tone, which the style sheet colours.

import { h } from "./dom.js";

const ACTIONS = {
  CREATE: { verb: "create", doing: "Creating", done: "Created", sign: "+", tone: "good" },
  ACQUIRE: { verb: "acquire", doing: "Acquiring", done: "Acquired", sign: "←", tone: "busy" },
  UPDATE: { verb: "update", doing: "Updating", done: "Updated", sign: "~", tone: "warn" },
  REPLACE: { verb: "replace", doing: "Replacing", done: "Replaced", sign: "±", tone: "bad" },
  MOVE: { verb: "move", doing: "Moving", done: "Moved", sign: "→", tone: "busy" },
  RUN: { verb: "run", doing: "Running", done: "Ran", sign: "›", tone: "busy" },
  DELETE: { verb: "delete", doing: "Deleting", done: "Deleted", sign: "−", tone: "bad" },
  ABANDON: { verb: "abandon", doing: "Abandoning", done: "Abandoned", sign: "×", tone: "idle" },
};

const OPERATIONS = {
  insert: { title: "Create", doing: "Creating" },
  update: { title: "Update", doing: "Updating" },
  preview: { title: "Preview", doing: "Previewing" },
  delete: { title: "Delete", doing: "Deleting" },
  cancelPreview: { title: "Cancel preview", doing: "Cancelling" },
  import: { title: "Import", doing: "Importing" },
};

export const actionOf = (change) => ACTIONS[change.action] ?? ACTIONS.UPDATE;
export const operationTitle = (operation) => OPERATIONS[operation.type]?.title ?? operation.type;
export const isRunning = (operation) => Boolean(operation) && operation.status !== "DONE";

export const READY = { label: "Ready", tone: "good" };
export const UNCHANGED = { label: "No change", tone: "idle" };

export function stepStatus(step) {
  const action = actionOf(step);
  switch (step.state) {
    case "IN_PREVIEW": return { label: `To ${action.verb}`, tone: action.tone === "bad" ? "warn" : "plan" };
    case "PENDING": return { label: "Waiting", tone: "wait" };
    case "IN_PROGRESS": return { label: action.doing, tone: "busy" };
    case "COMPLETED": return { label: action.done, tone: "good" };
    case "FAILED": return { label: "Failed", tone: "bad" };
    default: return { label: "Skipped", tone: "warn" };
  }
}

export function operationStatus(operation) {
  const errors = operation.errors ?? [];
  if (operation.status === "PENDING") return { label: "Queued", tone: "wait" };
  if (isRunning(operation)) return { label: OPERATIONS[operation.type]?.doing ?? "Running", tone: "busy" };
  if (errors.length === 0) return { label: "Succeeded", tone: "good" };
  if (errors.every((fault) => fault.code === "OPERATION_STOPPED")) return { label: "Stopped", tone: "warn" };
  return { label: "Failed", tone: "bad" };
}

const STATUSES = {
  READY,
  IN_PREVIEW: { label: "In preview", tone: "plan" },
  INCOMPLETE: { label: "Partly applied", tone: "warn" },
};

// The server names the operation behind a deployment that is running, failed or stopped.
export const deploymentStatus = ({ status, cause }) => STATUSES[status] ?? operationStatus(cause);

export const badge = ({ label, tone }) => h("span.badge", { "data-tone": tone }, label);

/** A bar split by status, with the number of each beside it. */
export function tallyView(statuses) {
  const groups = [...Map.groupBy(statuses, ({ label }) => label).values()]
    .map((group) => ({ ...group[0], size: group.length }))
    .sort((a, b) => TONE_ORDER.indexOf(a.tone) - TONE_ORDER.indexOf(b.tone));
  return h("div.tally",
    groups.length > 1 && h("span.meter", groups.map(({ tone, size }) => h("i", { "data-tone": tone, style: { "flex-grow": size } }))),
    groups.map(({ label, tone, size }) => badge({ tone, label: `${size.toLocaleString("en")} ${label.toLowerCase()}` })));
}

const TONE_ORDER = ["good", "bad", "busy", "plan", "warn", "wait", "idle"];
