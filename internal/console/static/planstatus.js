// What to call a saved plan and its state.

// In the order in which plans are listed. GONE is the console's word for one that is no longer found.
const STATES = {
  NEEDS_APPROVAL: { label: "Needs approval", tone: "plan" },
  READY: { label: "Ready to apply", tone: "good" },
  REFUSED: { label: "Refused", tone: "bad" },
  USED: { label: "Used", tone: "idle" },
  OUT_OF_DATE: { label: "Out of date", tone: "warn" },
  EXPIRED: { label: "Expired", tone: "warn" },
  GONE: { label: "Removed", tone: "idle" },
};
const KINDS = { UPDATE: "Update", ROLLBACK: "Roll back", DESTROY: "Destroy" };

export const planStatus = ({ state }) => STATES[state];
export const planTitle = ({ kind, deployment }) => `${KINDS[kind]} ${deployment}`;
export const approvalCount = ({ approvals = [], approvalsNeeded }) =>
  (approvalsNeeded ? `${approvals.length} of ${approvalsNeeded}` : "None needed");

/** Whether a change takes a resource or its data away. */
export const isLoss = ({ action, dataLoss }) => action === "DELETE" || action === "REPLACE" || Boolean(dataLoss);

const rankOf = ({ state }) => Object.keys(STATES).indexOf(state);

export const waitingFirst = (a, b) => rankOf(a) - rankOf(b) || Date.parse(b.created) - Date.parse(a.created);
