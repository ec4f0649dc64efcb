// Shows a plan's changes, or drift, as a diff of fields.

import { markDifference } from "./code.js";
import { h } from "./dom.js";
import { faultsView } from "./faults.js";
import { shortType, yamlText } from "./format.js";
import { actionOf } from "./status.js";
import { batched, chip, disclosure } from "./widgets.js";

// Changes past this many start closed.
const OPEN_AT_FIRST = 30;
const REASONS = { drift: "undoes drift", dependency: "follows a dependency" };

const valueText = (value) => (value === null || value === undefined ? undefined : yamlText(value));

function side(kind, label, text, other) {
  const tag = kind === "removed" ? "del" : "ins";
  return h(`div.line.${kind}`, h(label.length > 1 ? "span.sign.word" : "span.sign", label), h(`${tag}.text`, markDifference(text, other)));
}

function fieldRow(field, notes, sides) {
  return h("div.field", h("div.path", h("code", field.path), notes), h("div.lines", sides));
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
    change.refusal && faultsView([{ message: change.refusal }]),
    change.note && h("p.note", change.note),
    change.movedFrom && h("p.note", "Was named ", h("code", change.movedFrom)),
    batched(change.fields ?? [], drawField),
  ];
}

function changeList(changes, describe, drawField) {
  const open = new Set(changes.slice(0, OPEN_AT_FIRST));
  return h("div.changes", batched(changes, (change) => {
    const { sign, verb, tone } = describe(change);
    const summary = [
      h("span.action", { "data-tone": tone, "aria-hidden": "true" }, sign),
      h("strong", change.resource), h("span.verb", { "data-tone": tone }, verb),
      change.dataLoss && chip("loses data", "bad"),
      change.refusal && chip("refused", "bad"),
      change.noPrecondition && chip("no guard against concurrent writes", "warn"),
      h("span.muted.aside", { title: change.type }, shortType(change.type)),
    ];
    const fullName = change.fullName && h("p.note", h("code", change.fullName));
    return disclosure(".card.change", summary, () => [fullName, changeBody(change, drawField)], open.has(change));
  }));
}

export const plannedChanges = (changes) => changeList(changes, actionOf, plannedField);

export function driftedChanges(changes) {
  const describe = ({ action }) =>
    (action === "CREATE" ? { sign: "−", verb: "missing", tone: "bad" } : { sign: "~", verb: "drifted", tone: "warn" });
  return changeList(changes, describe, driftedField);
}

/** "2 to create, 1 to update". */
export function planSummary(changes) {
  const groups = Map.groupBy(changes, (change) => actionOf(change).verb);
  return [...groups].map(([verb, group]) => `${group.length.toLocaleString("en")} to ${verb}`).join(", ");
}
