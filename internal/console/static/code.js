// Shows files, and the differences between them.

import { h } from "./dom.js";
import { count } from "./format.js";
import { sharedEnds } from "./linediff.js";
import { batched } from "./widgets.js";

const CONTEXT = 3;
const BATCH = 1500;
const SIGNS = { same: " ", removed: "−", added: "+" };
const TAGS = { same: "span", removed: "del", added: "ins" };

export const splitLines = (text) => (text ? text.replace(/\r?\n$/, "").split(/\r?\n/) : []);

/** Colours a line's YAML key or comment. */
export function highlight(line) {
  if (/^\s*#/.test(line)) return h("span.muted", line);
  const [, indent, key, rest] = line.match(/^([\s-]*)([\w./][\w./-]*:)( .*|)$/) ?? [];
  return key ? [indent, h("span.key", key), rest] : line;
}

/** The text, with the words in which it differs from other marked. */
export function markDifference(text, other) {
  if (other === undefined) return text;
  const [words, others] = [text, other].map((line) => line.match(/\w+|\W/gu) ?? []);
  const [head, tail] = sharedEnds(words, others);
  if (head + tail === 0) return text;
  const end = words.length - tail;
  return [words.slice(0, head).join(""), head < end && h("mark", words.slice(head, end).join("")), words.slice(end).join("")];
}

export function fileView(text) {
  const line = (content, number) => h("div.line", h("span.number", number), h("span.text", highlight(content)));
  const numbered = splitLines(text).map((content, i) => [content, i + 1]);
  return h("div.lines", batched(numbered, (entry) => line(...entry), BATCH));
}

/** Shows the rows of diffLines, with long unchanged stretches folded. */
export function diffView(rows) {
  const runs = runsOf(rows);
  const entries = runs.flatMap((run, i) => {
    if (run[0].kind === "same") return folded(run, i === 0 ? 0 : CONTEXT, i === runs.length - 1 ? 0 : CONTEXT);
    const opposite = runs[run[0].kind === "removed" ? i + 1 : i - 1];
    const paired = opposite?.length === run.length && opposite[0].kind !== "same";
    return paired ? run.map((row, k) => ({ ...row, other: opposite[k].text })) : run;
  });
  return h("div.lines", batched(entries, (entry) => (entry.hidden ? foldView(entry.hidden) : rowView(entry)), BATCH));
}

function runsOf(rows) {
  const runs = [];
  for (const row of rows) {
    if (runs.at(-1)?.[0].kind === row.kind) runs.at(-1).push(row);
    else runs.push([row]);
  }
  return runs;
}

function folded(run, head, tail) {
  if (run.length <= head + tail + CONTEXT) return run;
  const end = run.length - tail;
  return [...run.slice(0, head), { hidden: run.slice(head, end) }, ...run.slice(end)];
}

function foldView(rows) {
  const unfold = ({ target }) => {
    const lines = h("div", { tabindex: -1 }, batched(rows, rowView, BATCH));
    target.replaceWith(lines);
    lines.focus({ preventScroll: true });
  };
  return h("button.fold", { type: "button", onclick: unfold }, `Show ${count(rows.length, "unchanged line")}`);
}

function rowView({ kind, text, before, after, other }) {
  return h(`div.line.${kind}`, h("span.number", before), h("span.number", after), h("span.sign", SIGNS[kind]),
    h(`${TAGS[kind]}.text`, kind === "same" ? highlight(text) : markDifference(text, other)));
}
