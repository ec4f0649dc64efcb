// Shows names so that, where they are cut short, what tells them apart stays.

import { h } from "./dom.js";

// A word with the separator after it. A long one counts as several.
const WORD = /(?:\p{Lu}?\p{Ll}{1,8}|\p{N}{1,8}|.)[-_./ ]?/gsu;
// A part this short takes no more room than its ellipsis would.
const SHORT = 4;

/**
 * Returns a function that draws one of the names, in parts. A "telling" part is where the name branches off from
 * others. The style sheet shortens the "shared" parts before it first, and then the "rest" after it.
 */
export function nameViews(names) {
  const nextWords = new Map();
  for (const name of names) {
    for (const { 0: word, index } of name.matchAll(WORD)) {
      const before = name.slice(0, index);
      nextWords.set(before, (nextWords.get(before) ?? new Set()).add(word));
    }
  }
  return (name) => {
    const parts = [];
    for (const { 0: word, index } of name.matchAll(WORD)) {
      const role = nextWords.get(name.slice(0, index)).size > 1 ? "telling" : "shared";
      if (parts.at(-1)?.role === role) parts.at(-1).text += word;
      else parts.push({ role, text: word });
    }
    if (parts.at(-1)?.role === "shared") parts.at(-1).role = "rest";
    return h("strong.parts", parts.map(({ role, text }) => h(text.length > SHORT ? `span.${role}` : "span", text)));
  };
}
