// Shows a plan's changes, or drift, as a diff of fields.

import { markDifference } from "./code.js";
import { fill, h } from "./dom.js";
import { faultsView } from "./faults.js";
import { count, shortType, yamlText } from "./format.js";
import { actionOf } from "./status.js";
import { batched, chip, disclosure, filterBox, filterSummary, noMatch } from "./widgets.js";

// Changes past this many start closed.
const OPEN_AT_FIRST = 30;
// A list this short needs no filter.
const SHORT_LIST = 5;
const REASONS = { drift: "undoes drift", dependency: "follows a dependency" };

const valueText = (value) => (value === null || value === undefined ? undefined : yamlText(value));

function side(kind, label, text, other) {
  const tag = kind === "removed" ? "del" : "ins";
  return h(`div.line.${kind}`, h(label.length > 1 ? "span.sign.word" : "span.sign", label), h(`${tag}.text`, markDifference(text, other)));
}

function fieldRow(field, notes, sides) {
  return h("div.field", h("div.path", h("code", field.label ?? field.path), notes), h("div.lines", sides));
}

function plannedField(field) {
  const [from, to] = [valueText(field.from), valueText(field.to)];
  return fieldRow(field, [
    REASONS[field.reason] && chip(REASONS[field.reason]),
    field.unknown && chip("known at apply"),
    field.forcesReplacement && chip("forces replacement", "bad"),
  ], [from && side("removed", "−", from, to), to && side("added", "+", to, from)]);
}

function driftedField(field) {
  const [live, declared] = [valueText(field.from), valueText(field.to)];
  return fieldRow(field, [], [
    side("removed", field.reason === "undeclared" ? "baseline" : "config", declared ?? "(not set)", declared && live),
    side("added", "live", live ?? "(not set)", live && declared),
  ]);
}

/** What a change does, without the resource's name. */
export function changeBody(change, drawField = plannedField) {
  return [
    change.refusal && faultsView(change.refusals ?? [{ message: change.refusal }]),
    change.note && h("p.note", change.note),
    change.movedFrom && h("p.note", "Was named ", h("code", change.movedFrom)),
    batched(change.fields ?? [], drawField),
  ];
}

function remarksOn({ dataLoss, refusal, noPrecondition }) {
  return [
    dataLoss && { text: "loses data", tone: "bad" },
    refusal && { text: "refused", tone: "bad" },
    noPrecondition && { text: "no guard against concurrent writes", tone: "warn" },
  ].filter(Boolean);
}

function changeView(change, { describe, drawField }, open) {
  const { sign, verb, tone } = describe(change);
  const summary = [
    h("span.action", { "data-tone": tone, "aria-hidden": "true" }, sign),
    h("strong", change.resource), h("span.verb", { "data-tone": tone }, verb),
    remarksOn(change).map(({ text, tone }) => chip(text, tone)),
    h("span.muted.aside", { title: change.type }, shortType(change.type)),
  ];
  const fullName = () => change.fullName && h("p.note", h("code", change.fullName));
  return disclosure(".card.change", summary, () => [fullName(), changeBody(change, drawField)], open);
}

function searchText(change, { describe }) {
  const fields = (change.fields ?? []).flatMap(({ path, label }) => [path, label]);
  return [change.resource, describe(change).verb, change.type, change.fullName, ...remarksOn(change).map(({ text }) => text), ...fields].join(" ");
}

function changeList(changes, kind) {
  const list = h("div.changes");
  const summary = h("span.muted", { role: "status" });
  let state = { matches: null, allOpen: undefined };
  const isAllOpen = () => state.allOpen ?? changes.length <= OPEN_AT_FIRST;
  const toggle = h("button.aside", { type: "button", onclick: () => update({ allOpen: !isAllOpen() }) });

  function update(choice) {
    state = { ...state, ...choice };
    const { matches, allOpen } = state;
    const found = changes.filter((change) => !matches || matches(searchText(change, kind)));
    const atFirst = new Set(found.slice(0, OPEN_AT_FIRST));
    const draw = (change) => changeView(change, kind, allOpen ?? atFirst.has(change));
    // With all of them open, none is left behind "Show more", so the browser's own search finds any value.
    fill(list, allOpen ? found.map(draw) : batched(found, draw), matches && found.length === 0 && noMatch());
    summary.textContent = filterSummary(found.length, changes.length, matches);
    toggle.textContent = isAllOpen() ? "Close all" : "Open all";
  }

  update();
  const tools = () => h("div.toolbar.change-tools",
    filterBox("Filter by name, action or field", (matches) => update({ matches }), kind.key), summary, toggle);
  return h("div", changes.length > SHORT_LIST && tools(), list);
}

// What a reviewer must not miss, in the order in which it is listed.
const GRAVE = [
  ({ dataLoss }) => dataLoss,
  ({ action }) => action === "DELETE",
  ({ action }) => action === "REPLACE",
  ({ refusal }) => refusal,
  ({ action }) => action === "ABANDON",
  () => true,
];
const rankOf = (change) => GRAVE.findIndex((holds) => holds(change));
const gravestFirst = (changes) => changes.toSorted((a, b) => rankOf(a) - rankOf(b));

export const plannedChanges = (changes) => changeList(gravestFirst(changes), { describe: actionOf, drawField: plannedField, key: "q" });

/** Key is where the address keeps the list's filter. Each list on a page needs its own. */
export function driftedChanges(changes, key = "drift") {
  const describe = ({ action }) =>
    (action === "CREATE" ? { sign: "−", verb: "missing", tone: "bad" } : { sign: "~", verb: "drifted", tone: "warn" });
  const missingFirst = changes.toSorted((a, b) => (b.action === "CREATE") - (a.action === "CREATE"));
  return changeList(missingFirst, { describe, drawField: driftedField, key });
}

/** "1 to delete, 2 to create; the data in 1 resource is lost". */
export function planSummary(changes) {
  const groups = Map.groupBy(gravestFirst(changes), (change) => actionOf(change).verb);
  const lost = changes.filter(({ dataLoss }) => dataLoss).length;
  const refused = changes.filter(({ refusal }) => refusal).length;
  return [
    [...groups].map(([verb, group]) => `${group.length.toLocaleString("en")} to ${verb}`).join(", "),
    lost > 0 && `the data in ${count(lost, "resource")} is lost`,
    refused > 0 && `${count(refused, "change")} refused`,
  ].filter(Boolean).join("; ");
}
