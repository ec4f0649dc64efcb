// The picture of a deployment: a button for each resource over an SVG of the edges.

import { fill, h, setStyle, svg } from "../dom.js";
import { count, shortType } from "../format.js";
import { nameViews } from "../names.js";
import { layout, NODE } from "./layout.js";
import { Viewport } from "./viewport.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const arrowhead = (id) => svg("marker",
  { id, viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 8, markerHeight: 8, markerUnits: "userSpaceOnUse", orient: "auto" },
  svg("path", { d: "M0 0L8 4L0 8z" }));

const edgeView = ({ path, isNew }) => svg("path", { d: path, class: isNew && "new" });

export class Graph {
  #picture = h("div.picture");
  #viewport = new Viewport(this.#picture);
  #nodes = new Map();
  #edges = [];
  #litEdges = svg("g", { class: "lit" });
  #shape;
  #selected;
  #onSelect;

  /** onSelect is given the name of the resource that the user chose, or nothing. */
  constructor(onSelect) {
    this.#onSelect = onSelect;
    const control = (label, title, onclick) => h("button", { type: "button", title, "aria-label": title, onclick }, label);
    this.element = h("div.graph.card", { role: "group", "aria-label": "Dependency graph", onkeydown: (event) => this.#key(event) },
      this.#viewport.element);
    this.controls = h("div.zoom",
      control("−", "Zoom out (−)", () => this.#viewport.zoomOut()),
      control("+", "Zoom in (+)", () => this.#viewport.zoomIn()),
      control("Fit", "Fit to the window (0)", () => this.#viewport.fit()),
      h("span.tip.muted.small", "Click a block to zoom in"));
  }

  /**
   * Shows resources, each with its status. They are laid out again only if the graph's shape has changed.
   * The arrows from a resource's newDependsOn are dashed.
   */
  show(resources) {
    const shape = JSON.stringify(resources.map(({ name, type, dependsOn, newDependsOn }) => [name, type, dependsOn?.toSorted(), newDependsOn]));
    if (shape !== this.#shape) this.#draw(resources);
    this.#shape = shape;
    for (const { name, status, protection } of resources) {
      const { button, state } = this.#nodes.get(name);
      button.firstChild.classList.toggle("protected", Boolean(protection));
      if (state.textContent === status.label) continue;
      state.textContent = status.label;
      button.dataset.tone = status.tone;
    }
  }

  /** Highlights a resource and its neighbours; with no name, none. */
  select(name) {
    this.#selected = this.#nodes.get(name);
    const edges = this.#edges.filter(({ from, to }) => from === this.#selected || to === this.#selected);
    const near = new Set(edges.flatMap(({ from, to }) => [from, to]));
    for (const node of this.#nodes.values()) {
      node.button.classList.toggle("near", near.has(node));
      node.button.classList.toggle("selected", node === this.#selected);
    }
    fill(this.#litEdges, edges.map(edgeView));
    this.#picture.classList.toggle("has-selection", Boolean(this.#selected));
    if (this.#selected) this.#setTabStop(this.#selected);
  }

  /** Selects a resource and moves the keyboard and the window to it. */
  goTo(name) {
    this.reveal(name);
    this.#nodes.get(name)?.button.focus({ preventScroll: true });
  }

  /** As goTo, but the keyboard stays where it is. */
  reveal(name) {
    const node = this.#nodes.get(name);
    if (!node) return;
    this.#choose(name);
    this.#viewport.reveal(node.button);
  }

  /** Clears the selection, and leaves the keyboard on what was selected. */
  dismiss() {
    this.#selected?.button.focus({ preventScroll: true });
    this.#choose();
  }

  /** Highlights the resources with these names and dims the rest, whatever is selected. With no list, it does neither. */
  mark(names) {
    const found = new Set(names);
    for (const { name, button } of this.#nodes.values()) {
      button.classList.toggle("matched", found.has(name));
      button.classList.toggle("unmatched", Boolean(names) && !found.has(name));
    }
  }

  #draw(resources) {
    const focused = [...this.#nodes.values()].find(({ button }) => button === document.activeElement);
    const { nodes, edges, width, height } = layout(resources);
    const nameView = nameViews(nodes.map(({ name }) => name));
    nodes.forEach((node, i) => this.#addButton(node, resources[i].type, nameView(node.name)));
    this.#nodes = new Map(nodes.map((node) => [node.name, node]));
    this.#edges = edges;
    setStyle(this.#picture, { "--node-width": `${NODE.width}px`, "--node-height": `${NODE.height}px` });
    fill(this.#picture,
      svg("svg", { width, height, "aria-hidden": "true" },
        svg("defs", {}, arrowhead("arrow"), arrowhead("lit-arrow")),
        svg("g", { class: "edges" }, edges.filter(({ from, to }) => !from.hub && !to.hub).map(edgeView)),
        this.#litEdges),
      nodes.map(({ button }) => button));
    this.#viewport.resize({ width, height });
    if (nodes.length) this.#setTabStop(nodes.reduce((first, node) => ((node.x - first.x || node.y - first.y) < 0 ? node : first)));
    this.select(this.#selected?.name);
    this.#nodes.get(focused?.name)?.button.focus({ preventScroll: true });
  }

  #addButton(node, type, label) {
    node.state = h("span.state");
    node.button = h("button.node", {
      type: "button", tabindex: -1, title: `${node.name}\n${type}`, "data-name": node.name,
      style: { left: `${node.x}px`, top: `${node.y}px` },
      onclick: () => this.goTo(node.name),
    }, label, h("span.type", shortType(type)), node.state, node.hub && h("span.links", count(node.degree, "link")));
  }

  #choose(name) {
    this.select(name);
    this.#onSelect(name);
  }

  // The graph is one stop for Tab; the arrow keys move within it.
  #setTabStop({ button }) {
    this.#picture.querySelector("[tabindex='0']")?.setAttribute("tabindex", -1);
    button.tabIndex = 0;
  }

  #focus(node) {
    this.#setTabStop(node);
    node.button.focus({ preventScroll: true });
    this.#viewport.reveal(node.button);
  }

  #key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const from = this.#nodes.get(event.target.dataset.name);
    if (from && ARROWS[event.key]) this.#step(from, ARROWS[event.key]);
    else if (event.key === "+" || event.key === "=") this.#viewport.zoomIn();
    else if (event.key === "-") this.#viewport.zoomOut();
    else if (event.key === "0") this.#viewport.fit();
    else if (event.key === "Escape") this.dismiss();
    else return;
    event.preventDefault();
  }

  /** Moves to the nearest node in a direction, preferring one straight ahead. */
  #step(from, [dx, dy]) {
    let best = { node: from, cost: Infinity };
    for (const node of this.#nodes.values()) {
      const [x, y] = [node.x - from.x, node.y - from.y];
      const ahead = x * dx + y * dy;
      const cost = ahead + 3 * Math.abs(x * dy + y * dx);
      if (ahead > 0 && cost < best.cost) best = { node, cost };
    }
    if (this.#selected) this.#choose(best.node.name);
    this.#focus(best.node);
  }
}
