// Asks before a plan is approved or applied, and names all that it deletes or loses.

import { planSummary } from "./changes.js";
import { fill, h } from "./dom.js";
import { errorView } from "./faults.js";
import { count } from "./format.js";
import { isLoss } from "./planstatus.js";
import { actionOf } from "./status.js";
import { chip } from "./widgets.js";

const FATES = { DELETE: "deleted", REPLACE: "deleted and made again" };
const NO_ANSWER = "The gateway did not answer, so this may have gone through. It is safe to try again: a plan runs only once.";

/** Verb is Approve or Apply. The dialog stays open until write has succeeded, and shows why it has not. */
export function confirmPlan(plan, verb, write, signal) {
  const losses = plan.changes.filter(isLoss).sort((a, b) => Boolean(b.dataLoss) - Boolean(a.dataLoss));
  const destroys = plan.kind === "DESTROY";
  const problem = h("div", { role: "alert" });
  const proceed = async () => {
    setBusy(true);
    try {
      await write();
      dialog.close();
    } catch (error) {
      fill(problem, errorView(error.status === 0 ? { message: NO_ANSWER } : error));
      setBusy(false);
      cancel.focus();
    }
  };
  // The keyboard starts on Cancel, so that a key that is held down confirms nothing.
  const cancel = h("button", { id: "cancel", type: "button", autofocus: true, onclick: () => dialog.close() }, "Cancel");
  const confirm = h(losses.length > 0 || destroys ? "button.primary.danger" : "button.primary", { id: "confirm", type: "button", onclick: proceed }, verb);
  const dialog = h("dialog.card.confirm", {
    "aria-labelledby": "question",
    // A write that has been sent cannot be called off.
    oncancel: (event) => cancel.disabled && event.preventDefault(),
    onclose: () => dialog.remove(),
  },
  h("h2", { id: "question" }, `${verb} this plan?`),
  h("p", h("strong", `${plan.project}/${plan.deployment}`), ": ", planSummary(plan.changes) || "no resource changes", "."),
  destroys && h("p.problem", "The deployment itself is deleted."),
  hazardsView(losses, plan.changes),
  h("p.muted", consequenceOf(plan, verb)),
  problem,
  h("div.choices", cancel, confirm));

  function setBusy(busy) {
    cancel.disabled = busy;
    confirm.disabled = busy;
  }
  signal.addEventListener("abort", () => dialog.close());
  document.body.append(dialog);
  dialog.showModal();
}

const isRemoved = ({ from, to, unknown }) => from !== null && to === null && !unknown;

/** An update can take away a grant or a DNS record, and an action can call any method, so those are named too. */
function hazardsView(losses, changes) {
  const removals = changes.filter(({ action }) => action === "UPDATE")
    .flatMap(({ resource, fields }) => fields.filter(isRemoved).map((field) => ({ resource, ...field })));
  const actions = changes.filter(({ action }) => action === "RUN");
  if (losses.length + removals.length + actions.length === 0) return h("p", "Nothing is deleted, and no data is lost.");
  const list = (kind, tone, title, items, draw) => items.length > 0 && [
    h("h3", title),
    h(`ul.hazards.${kind}`, { "data-tone": tone }, items.map((item) => h("li", h("strong", item.resource), draw(item)))),
  ];
  return [
    list("losses", "bad", `Deleted or lost: ${count(losses.length, "resource")}`, losses, (change) => [
      h("span.problem", FATES[change.action] ?? actionOf(change).done.toLowerCase()), change.dataLoss && chip("loses data", "bad"),
      change.fullName && h("code", change.fullName), change.note && h("span.muted.small", change.note),
    ]),
    list("removals", "warn", `Removed from resources that stay: ${count(removals.length, "value")}`, removals, ({ path, label, from }) =>
      h("code", label ?? path, typeof from === "string" && `: ${from}`)),
    list("actions", "warn", `Calls that are made: ${count(actions.length, "action")}`, actions, ({ type }) => h("code", type)),
  ];
}

function consequenceOf({ state, approvals = [], approvalsNeeded = 0 }, verb) {
  if (verb === "Approve") {
    const later = approvals.length + 1 >= approvalsNeeded ? "Any editor can then apply the plan." : "The plan will need further approval.";
    return `An approval cannot be taken back. ${later}`;
  }
  return state === "READY" ? "The changes start at once." : "The plan lacks approvals. As an admin you may apply it at once, and that is recorded.";
}
