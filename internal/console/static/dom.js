// Builds elements. Strings become text nodes or attribute values, never markup.

/** h("a.big", {href, onclick}, "text", [more]): the attributes are optional, and empty children are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  if (children[0]?.constructor === Object) setAttributes(element, children.shift());
  return fill(element, children);
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  setAttributes(element, attributes);
  return fill(element, children);
}

function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (name === "style") setStyle(element, value);
    else if (isShown(value)) element.setAttribute(name, value === true ? "" : value);
  }
}

export function setStyle(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, value);
}

const isShown = (value) => value !== undefined && value !== null && value !== false;

/** Replaces an element's children. */
export function fill(element, ...children) {
  if (element.firstChild) element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (isShown(child) && child !== "") element.append(child);
  }
  return element;
}

const CONTROLS = "a[href], button, summary, input, select";

/**
 * Returns a function that makes parent show a list of items. Only items that changed are drawn again, so a
 * live page keeps its selection and open sections. Identify tells an item's new state from another item:
 * draw is given the element that showed the old state, and the keyboard stays where it was in that.
 */
export function liveList(parent, draw, identify = (item) => item.name) {
  let drawn = new Map();
  return (items) => {
    const focused = parent.contains(document.activeElement) && document.activeElement;
    const wanted = new Map(items.map((item) => [JSON.stringify(item), item]));
    const outdated = new Map();
    for (const [key, { id, element }] of drawn) {
      if (wanted.has(key)) continue;
      if (id !== undefined) outdated.set(id, element);
      element.remove();
    }
    let toFocus = focused;
    const entry = (item) => {
      const id = identify(item);
      const previous = outdated.get(id);
      const element = draw(item, previous);
      if (focused && previous?.contains(focused)) toFocus = counterpart(focused, previous, element);
      return { id, element };
    };
    drawn = new Map([...wanted].map(([key, item]) => [key, drawn.get(key) ?? entry(item)]));
    let next = parent.firstChild;
    for (const { element } of drawn.values()) {
      if (element === next) next = next.nextSibling;
      else parent.insertBefore(element, next);
    }
    // An element that is only moved loses the keyboard too.
    if (toFocus && toFocus !== document.activeElement) toFocus.focus({ preventScroll: true });
  };
}

/** The control in after that has the same text as one in before, or else the same place. */
function counterpart(control, before, after) {
  const [old, current] = [before, after].map((element) => [...element.querySelectorAll(CONTROLS)]);
  return current.find(({ textContent }) => textContent === control.textContent) ?? current[old.indexOf(control)] ?? current[0];
}

/** As liveList, for one value. */
export function liveView(parent, draw) {
  const show = liveList(parent, (value) => h("div.contents", draw(value)), () => "the value");
  return (value) => show([value]);
}
