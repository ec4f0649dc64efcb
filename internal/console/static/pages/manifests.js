// A deployment's manifests: any one of them, or the difference between any two.

import { get, getPages, path } from "../api.js";
import { diffView, fileView, splitLines } from "../code.js";
import { fill, h, liveView } from "../dom.js";
import { count, fullTime } from "../format.js";
import { diffLines } from "../linediff.js";
import { links } from "../links.js";
import { badge } from "../status.js";
import { chip, disclosure, empty } from "../widgets.js";
import { versionOf } from "./resources.js";

const CURRENT = { label: "Current", tone: "good" };
const OUTCOMES = {
  APPLIED: { label: "Applied", tone: "idle" },
  PARTLY_APPLIED: { label: "Partly applied", tone: "warn" },
  PREVIEWED: { label: "Only previewed", tone: "plan" },
  RUNNING: { label: "Running", tone: "busy" },
  FAILED: { label: "Failed", tone: "bad" },
  STOPPED: { label: "Stopped", tone: "warn" },
};

export function manifestsTab({ project, name, route, query, signal }) {
  const go = (choice) => { location.hash = links.deployment(project, name, "manifests", choice); };
  const toPicker = h("select", { id: "manifest-to", onchange: ({ target }) => go({ to: target.value }) });
  const fromPicker = h("select", { id: "manifest-from", onchange: ({ target }) => go({ to: toPicker.value, from: target.value }) });
  const [total, about, files] = [h("span.muted.aside"), h("div"), h("div.changes")];
  const showAbout = liveView(about, (manifest) => aboutView(project, manifest));
  const picker = (label, select) => h("span.picker", h("label.muted", { for: select.id }, label), select);
  const filled = h("div", { hidden: true }, h("div.toolbar", picker("Show", toPicker), picker("compared with", fromPicker), total), about, files);
  const none = empty("No manifests");
  const read = (manifest) => manifest && get(route + path`/manifests/${manifest}`, signal);
  let version;
  let drawn;

  const update = async (deployment) => {
    if (versionOf(deployment) === version) return;
    const { items } = await getPages(`${route}/manifests`, "manifests", signal);
    const manifests = items.map((m) => ({ ...m, status: m.name === deployment.manifest ? CURRENT : OUTCOMES[m.outcome] }));
    const { to, from, shown, older } = choose(manifests, query);
    // A manifest gains its expansion and its outputs as its operation goes on.
    const wanted = [from, to, shown?.outcome].join();
    if (to && wanted !== drawn) {
      const [before, after] = await Promise.all([read(from), read(to)]);
      fill(files, before ? comparison(before, after) : wholeManifest(after));
      drawn = wanted;
    }
    version = versionOf(deployment);
    filled.hidden = !to;
    none.hidden = !filled.hidden;
    fill(toPicker, options(manifests, to));
    fill(fromPicker, h("option", { value: "" }, "nothing: show it whole"), options(older, from));
    fill(total, count(manifests.length, "manifest"));
    if (shown) showAbout(shown);
  };
  return { content: [filled, none], update };
}

/** Unless the address says otherwise, the newest manifest is shown, and is compared with the last that was applied before it. */
function choose(manifests, query) {
  const to = query.get("to") ?? manifests[0]?.name;
  const place = manifests.findIndex(({ name }) => name === to);
  const older = manifests.filter(({ name }, i) => i > place || name === query.get("from"));
  // An imported manifest has no outcome.
  const lastApplied = older.find(({ outcome }) => !outcome || outcome === "APPLIED");
  return { to, from: query.get("from") ?? lastApplied?.name ?? "", shown: manifests[place], older };
}

const options = (manifests, chosen) => manifests.map(({ name, created, status }) =>
  h("option", { value: name, selected: name === chosen }, [status?.label, fullTime(created), name].filter(Boolean).join(" · ")));

function aboutView(project, { status, operation, provenance: { author, message, commit } = {} }) {
  return h("p.toolbar.about",
    status && badge(status), message && h("span", message), author && h("span.muted", `by ${author}`), commit && h("code.muted", commit),
    operation && h("a", { href: links.operation(project, operation) }, "See its operation"));
}

function filesOf({ config, imports, expandedConfig, layout }) {
  return new Map([
    ["Config", config],
    ...(imports ?? []).map(({ name, content }) => [`Import ${name}`, content]),
    ["Expanded config", expandedConfig],
    ["Layout", layout],
  ].filter(([, text]) => text !== undefined));
}

function wholeManifest(manifest) {
  return [...filesOf(manifest)].map(([title, text], i) => disclosure(".card.file",
    [h("strong", title), h("span.muted.aside", count(splitLines(text).length, "line"))], () => fileView(text), i === 0));
}

function comparison(before, after) {
  const [old, current] = [filesOf(before), filesOf(after)];
  const changed = [...new Set([...current.keys(), ...old.keys()])]
    .map((title) => ({ title, rows: diffLines(splitLines(old.get(title)), splitLines(current.get(title))) }))
    .filter(({ rows }) => rows.some(({ kind }) => kind !== "same"));
  if (changed.length === 0) return empty("No differences", h("p", "The two manifests have the same lines."));
  return changed.map(({ title, rows }, i) => {
    const lines = (kind) => rows.filter((row) => row.kind === kind).length;
    const summary = [h("strong", title), h("span.chips.aside", chip(`+${lines("added")}`, "good"), chip(`−${lines("removed")}`, "bad"))];
    // What the gateway made of the user's files mostly repeats their changes.
    const derived = title === "Expanded config" || title === "Layout";
    return disclosure(".card.file", summary, () => diffView(rows), i === 0 || !derived);
  });
}
