// Small parts that several pages use.

import { getPages } from "./api.js";
import { fill, h, liveList } from "./dom.js";
import { currentAddress, remember } from "./links.js";
import { watch } from "./watch.js";

const BATCH = 200;

export const navLink = (label, href, current) =>
  h("a", { id: `nav-${label.toLowerCase()}`, href, "aria-current": current && "page" }, label);

/** The links to the pages above this one, each as [label, href]. */
export const crumbs = (...trail) =>
  h("nav.crumbs", { "aria-label": "Breadcrumb" }, trail.map(([label, href]) => h("a", { href }, label)));

export const empty = (title, ...advice) => h("div.empty", h("h2", title), advice);

export const chip = (text, tone) => h("span.chip", { "data-tone": tone }, text);

export const chips = (texts) => h("div.chips", (texts ?? []).map((text) => chip(text)));

/** A list of [term, value], without the rows that have no value. */
export const facts = (...rows) =>
  h("dl.facts", rows.filter(([, value]) => value).map(([term, value]) => h("div", h("dt", term), h("dd", value))));

/** A link if the text is a web address, else the text. */
export const webLink = (text) =>
  (/^https?:\/\/\S+$/.test(text) ? h("a", { href: text, target: "_blank", rel: "noopener noreferrer" }, text) : text);

export function copyButton(text) {
  const copy = async ({ target }) => {
    target.textContent = await navigator.clipboard.writeText(text).then(() => "Copied", () => "Not copied");
    setTimeout(() => { target.textContent = "Copy"; }, 1500);
  };
  // Browsers offer the clipboard only over HTTPS and on loopback.
  return navigator.clipboard && h("button.copy", { type: "button", onclick: copy }, "Copy");
}

export const snippet = (text) => h("div.snippet", h("pre", text), copyButton(text));

/** A section whose content is made when it is first opened. */
export function disclosure(selector, summary, content, open = false) {
  const details = h(`details${selector}`, { open }, h("summary", summary), open && content());
  if (!open) details.addEventListener("toggle", () => details.append(h("div.contents", content())), { once: true });
  return details;
}

/** Draws a long list a batch at a time, with a button for the next. */
export function batched(items, draw, size = BATCH, from = 0) {
  const left = items.length - from - size;
  const more = ({ target }) => {
    const rest = h("div.contents", batched(items, draw, size, from + size));
    target.replaceWith(rest);
    rest.querySelector("a, button, summary")?.focus({ preventScroll: true });
  };
  return [
    items.slice(from, from + size).map(draw),
    left > 0 && h("button.more", { type: "button", onclick: more }, `Show more (${left.toLocaleString("en")} left)`),
  ];
}

/**
 * A search box, whose text is kept in the address under key. It gives onChange a test of whether a text has all
 * the words typed, or null if there are none. Words that the address brings are given once the caller has returned.
 */
export function filterBox(label, onChange, key = "q") {
  const report = () => {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    onChange(words.length ? (text) => words.every((word) => text.toLowerCase().includes(word)) : null);
  };
  const oninput = () => {
    report();
    remember(key, input.value);
  };
  const input = h("input", { type: "search", placeholder: label, "aria-label": label, value: currentAddress().query.get(key), oninput });
  if (input.value) queueMicrotask(report);
  return h("label.filter", input, h("kbd", "/"));
}

/** What stands beside a filter: "3 of 40" if it is in use, else "40 in all". */
export const filterSummary = (found, total, isFiltered, scope = "in all") =>
  `${isFiltered ? `${found.toLocaleString("en")} of ` : ""}${total.toLocaleString("en")} ${scope}`;

export const noMatch = () => empty("Nothing matches the filter");

/** columns maps each heading to a function that draws an item's cell. */
export function table(columns, items = []) {
  const body = h("tbody");
  const show = liveList(body, (item) => h("tr", Object.values(columns).map((cell) => h("td", cell(item)))));
  show(items);
  const head = h("thead", h("tr", Object.keys(columns).map((title) => h("th", { scope: "col" }, title))));
  return { element: h("div.card.scrolls", h("table", head, body)), show };
}

/**
 * A table with a filter over each item's text, and something to say when there are no items. It draws a batch
 * of rows at a time. Where show is told that there are more items and wantsMore holds, onMore asks for them.
 */
export function filteredTable({ label, columns, text, none, onMore }) {
  let state = { items: [], more: false, matches: null, limit: BATCH };
  const rows = table(columns);
  const summary = h("span.muted", { role: "status" });
  const nothing = noMatch();
  // A filter searches the whole list.
  const wantsMore = (items) => Boolean(state.matches) || items.length < state.limit;
  const choose = (change) => {
    update(change);
    if (state.more && wantsMore(state.items)) onMore();
  };
  const button = h("button.more", { type: "button", onclick: () => choose({ limit: state.limit + BATCH }) }, "Show more");
  const filled = h("div", h("div.toolbar", filterBox(label, (matches) => choose({ matches })), summary), rows.element, nothing, button);
  const element = h("div");

  function update(change) {
    state = { ...state, ...change };
    const { items, more, matches, limit } = state;
    const found = items.filter((item) => !matches || matches(text(item)));
    rows.show(found.slice(0, limit));
    rows.element.hidden = found.length === 0;
    nothing.hidden = found.length > 0 || more;
    button.hidden = found.length <= limit && (!more || Boolean(matches));
    summary.textContent = matches && more ? "Searching…" : filterSummary(found.length, items.length, matches, more ? "loaded so far" : undefined);
    const content = items.length ? filled : none;
    if (element.firstChild !== content) fill(element, content);
  }
  return { element, wantsMore, show: (items, more = false) => update({ items, more }) };
}

/** Keeps a filteredTable filled from one of the API's lists. */
export async function watchedTable({ route, field, signal, isBusy, ...options }) {
  const list = filteredTable({ ...options, onMore: () => hurry() });
  const hurry = await watch(signal, async () => {
    const { items, more } = await getPages(route, field, signal, list.wantsMore);
    list.show(items, more);
    return items.some(isBusy) ? "busy" : "idle";
  });
  return list.element;
}
