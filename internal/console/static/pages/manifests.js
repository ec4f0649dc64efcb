// A deployment's manifests: any one of them, or the difference between any two.

import { get, getPages, path } from "../api.js";
import { diffView, fileView, splitLines } from "../code.js";
import { fill, h } from "../dom.js";
import { count, fullTime } from "../format.js";
import { diffLines } from "../linediff.js";
import { links } from "../links.js";
import { chip, disclosure, empty } from "../widgets.js";

export async function manifestsTab({ project, name, route, query, signal }) {
  const { items: manifests } = await getPages(`${route}/manifests`, "manifests", signal);
  if (manifests.length === 0) return { content: empty("No manifests") };
  // With no choice made, the newest is compared with the one before it.
  const to = query.get("to") ?? manifests[0].name;
  const from = query.get("from") ?? (query.has("to") ? "" : manifests[1]?.name ?? "");
  const read = (manifest) => manifest && get(route + path`/manifests/${manifest}`, signal);
  const [before, after] = await Promise.all([read(from), read(to)]);

  const choose = (choice) => { location.hash = links.deployment(project, name, "manifests", { from, to, ...choice }); };
  const pickers = {
    to: h("select", { id: "manifest-to", onchange: ({ target }) => choose({ to: target.value }) }),
    from: h("select", { id: "manifest-from", onchange: ({ target }) => choose({ from: target.value }) }),
  };
  let marked;
  const update = ({ manifest: current, pendingManifest: pending }) => {
    if (marked === `${current},${pending}`) return;
    marked = `${current},${pending}`;
    const options = (chosen) => manifests.map((m) => h("option", { value: m.name, selected: m.name === chosen },
      `${m.name} · ${fullTime(m.created)}`, m.name === current && " · current", m.name === pending && " · pending"));
    fill(pickers.to, options(to));
    fill(pickers.from, h("option", { value: "" }, "nothing: show it whole"), options(from));
  };
  const toolbar = h("div.toolbar",
    h("label.muted", { for: "manifest-to" }, "Show"), pickers.to,
    h("label.muted", { for: "manifest-from" }, "compared with"), pickers.from,
    h("span.muted.aside", count(manifests.length, "manifest")));
  return { content: [toolbar, h("div.changes", before ? comparison(before, after) : wholeManifest(after))], update };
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
