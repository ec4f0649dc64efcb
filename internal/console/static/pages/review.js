// The saved plans that wait for someone, in every project that the caller may view.

import { getPages } from "../api.js";
import { planSummary } from "../changes.js";
import { h } from "../dom.js";
import { timeView } from "../format.js";
import { links } from "../links.js";
import { approvalCount, isLoss, planStatus, planTitle, waitingFirst } from "../planstatus.js";
import { badge } from "../status.js";
import { watch } from "../watch.js";
import { empty, filteredTable, snippet } from "../widgets.js";

// A row keeps only the sum of its changes, which may be thousands.
const rowOf = ({ changes, warnings, ...plan }) =>
  ({ ...plan, name: plan.id, summary: planSummary(changes) || "No resource changes", grave: changes.some(isLoss) });

export async function reviewPage({ signal }) {
  const list = filteredTable({
    label: "Filter by name, author or message",
    text: (p) => [planTitle(p), p.project, p.id, planStatus(p).label, p.author, p.message, p.commit, p.summary].join(" "),
    none: empty("No plan is waiting",
      h("p", "A saved plan is listed here until it is applied, expires or goes out of date."),
      snippet(`gateway plan config.yaml --save -m "Why" --server ${location.origin} --project PROJECT --deployment NAME`)),
    columns: {
      Plan: (p) => [
        h("a.name", { href: links.plan(p.project, p.deployment, p.id) }, planTitle(p)), " ", h("span.muted.nowrap", p.project),
        p.message && h("div.muted.small.clipped", p.message),
      ],
      State: (p) => badge(planStatus(p)),
      Changes: (p) => h(p.grave ? "span.problem" : "span", p.summary),
      Approvals: (p) => p.approvalsNeeded > 0 && h("span.nowrap", `${approvalCount(p)} approved`),
      Saved: (p) => [timeView(p.created), p.author && h("span.muted", ` by ${p.author}`)],
    },
  });
  await watch(signal, async () => {
    const { items } = await getPages("/plans", "plans", signal);
    list.show(items.sort(waitingFirst).map(rowOf));
  });
  return [h("h1", "Review"), h("p.muted.description", "Saved plans that wait for approval, or to be applied, in every project that you may view."), list.element];
}
