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

// The API's type for both of these is "update".
const PURPOSES = {
  create: OPERATIONS.insert,
  rollback: { title: "Rollback", doing: "Rolling back" },
};

const wordsFor = ({ type, purpose }) =>
  (type === "update" && PURPOSES[purpose]) || OPERATIONS[type] || { title: type[0].toUpperCase() + type.slice(1), doing: "Running" };
const wasStopped = ({ errors }) => errors?.length > 0 && errors.every(({ code }) => code === "OPERATION_STOPPED");

export const actionOf = (change) => ACTIONS[change.action] ?? ACTIONS.UPDATE;
export const operationTitle = (operation) => wordsFor(operation).title;
export const isRunning = (operation) => Boolean(operation) && operation.status !== "DONE";

export const READY = { label: "Ready", tone: "good" };
export const UNCHANGED = { label: "No change", tone: "idle" };
export const UNFINISHED = { label: "Unfinished", tone: "bad" };

export function stepStatus(step) {
  const action = actionOf(step);
  switch (step.state) {
    case "IN_PREVIEW": return { label: `To ${action.verb}`, tone: action.tone === "bad" ? "warn" : "plan" };
    case "PENDING": return { label: "Waiting", tone: "wait" };
    case "IN_PROGRESS": return { label: action.doing, tone: "busy" };
    case "COMPLETED": return { label: action.done, tone: "good" };
    case "FAILED": return { label: "Failed", tone: "bad" };
    default: return step.started ? { label: "Interrupted", tone: "warn" } : { label: "Not started", tone: "wait" };
  }
}

/** Why an operation did not finish a step that has no error of its own, if that is so. */
export function whyAborted(step, operation) {
  if (step?.state !== "ABORTED") return undefined;
  const { doing, verb } = actionOf(step);
  const isStop = operation?.errors?.some(({ code }) => code === "OPERATION_STOPPED");
  if (step.started) {
    return `The operation ${isStop ? "was stopped" : "ended"} while ${doing.toLowerCase()} this, so the change may have taken effect. ` +
      "The next update or delete finds out, and finishes the job.";
  }
  return `Nothing was sent to ${verb} this, because ${isStop ? "the operation was stopped first" : "a step that had to come first failed"}.`;
}

export function operationStatus(operation) {
  if (operation.status === "PENDING") return { label: "Queued", tone: "wait" };
  if (isRunning(operation)) return { label: wordsFor(operation).doing, tone: "busy" };
  if (wasStopped(operation)) return { label: "Stopped", tone: "warn" };
  return operation.errors?.length ? { label: "Failed", tone: "bad" } : { label: "Succeeded", tone: "good" };
}

const STATUSES = {
  READY,
  IN_PREVIEW: { label: "In preview", tone: "plan" },
  INCOMPLETE: { label: "Partly applied", tone: "warn" },
};

// The server names the operation behind a deployment that is running, failed or stopped.
export function deploymentStatus({ status, cause }) {
  if (STATUSES[status]) return STATUSES[status];
  const { label, tone } = operationStatus(cause);
  return { label: cause.type === "preview" && !isRunning(cause) ? `Preview ${label.toLowerCase()}` : label, tone };
}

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
