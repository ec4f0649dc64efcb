// The drift tab: what the latest check found, and how long ago.

import { get } from "../api.js";
import { driftedChanges } from "../changes.js";
import { fill, h } from "../dom.js";
import { errorView, faultsView, warningsView } from "../faults.js";
import { count, timeView } from "../format.js";
import { empty } from "../widgets.js";

const NOT_KEPT = "The deployment was being changed, so this check does not count. Check again when its operation has ended.";

// A check reads every resource from its API. So it runs when asked, or if there has never been one.
export function driftTab({ route, signal }) {
  const [summary, age, result] = [h("strong"), h("span.muted.aside", { role: "status" }), h("div")];
  const problem = h("div", { role: "alert" });
  const button = h("button", { id: "check", type: "button", onclick: check }, "Check now");
  let last;
  let checking = false;

  const showAge = () => fill(age, checking ? "Reading the live resources…" : last.checkTime && ["Checked ", timeView(last.checkTime)]);
  async function read() {
    last = await get(`${route}:lastDrift`, signal);
    fill(summary, summaryOf(last));
    fill(result, last.checkTime && resultView(last));
    fill(problem);
    showAge();
  }

  async function check() {
    if (checking) return;
    checking = true;
    showAge();
    const before = last.checkTime;
    try {
      // A check that cannot read everything fails, and is kept all the same.
      const failure = await get(`${route}:drift`, signal).then(() => undefined, (error) => error);
      await read();
      if (last.checkTime === before) fill(problem, failure ? errorView(failure) : warningsView([{ message: NOT_KEPT }]));
    } catch (error) {
      fill(problem, errorView(error));
    }
    checking = false;
    showAge();
  }

  async function update({ drift }) {
    if (drift.state === last?.state && drift.checkTime === last.checkTime) return;
    const isFirst = !last;
    await read();
    if (isFirst && !last.checkTime) check();
  }
  return { content: [h("div.toolbar.drift-tools", summary, age, button), problem, result], update };
}

function summaryOf({ checkTime, changes, errors, outdated }) {
  if (!checkTime) return "Not checked yet.";
  if (changes.length > 0) return `${count(changes.length, "resource")} ${outdated ? "had " : ""}changed outside the gateway.`;
  return errors ? "The check could not read everything." : "In sync.";
}

function resultView({ changes, errors, warnings, outdated }) {
  const isUndeclared = ({ reason }) => reason === "undeclared";
  const only = (test) => changes.map((change) => ({ ...change, fields: change.fields.filter(test) })).filter(({ fields }) => fields.length > 0);
  const isMissing = ({ action }) => action === "CREATE";
  const declared = [...changes.filter(isMissing), ...only((field) => !isUndeclared(field))];
  const withheld = changes.filter((change) => !isMissing(change) && change.fields.length === 0);
  return [
    outdated && warningsView([{ message: "The deployment has been updated since this check, so some of this may be over." }]),
    faultsView(errors), warningsView(warnings),
    changes.length === 0 && !errors && empty("No drift", h("p", "The check found everything as the gateway left it.")),
    section("declared", "Differs from the config", declared,
      "Updates keep these. ", h("code", "gateway apply --fix-drift"), " puts the config's values back."),
    section("undeclared", "Undeclared", only(isUndeclared),
      "No config declares these. Declare them, undo them, or name them in ", h("code", "ignoreChanges"), " or ", h("code", "exact"), "."),
    withheld.length > 0 && [h("h2", "Not shown to you"), driftedChanges(withheld, "withheld")],
  ];
}

const section = (key, title, changes, ...advice) =>
  changes.length > 0 && h(`section.${key}`, h("h2", title), h("p.muted", advice), driftedChanges(changes, key));
