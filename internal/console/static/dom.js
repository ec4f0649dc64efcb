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

/**
 * Returns a function that makes parent show a list of items. Only items that changed are
 * drawn again, so a live page keeps its focus, selection and open sections.
 */
export function liveList(parent, draw) {
  let drawn = new Map();
  return (items) => {
    const wanted = new Map(items.map((item) => {
      const key = JSON.stringify(item);
      return [key, drawn.get(key) ?? draw(item)];
    }));
    for (const [key, element] of drawn) if (!wanted.has(key)) element.remove();
    let next = parent.firstChild;
    for (const element of wanted.values()) {
      if (element === next) next = next.nextSibling;
      else parent.insertBefore(element, next);
    }
    drawn = wanted;
  };
}

/** As liveList, for one value. */
export function liveView(parent, draw) {
  const show = liveList(parent, (value) => h("div.contents", draw(value)));
  return (value) => show([value]);
}
