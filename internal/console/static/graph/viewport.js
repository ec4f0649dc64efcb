// A scrolling, zooming window on a picture.

import { h, setStyle } from "../dom.js";

const MAX_SCALE = 1.5;
// Below the first scale a node shows only its name, and below the second only its colour.
const READABLE_SCALE = 0.6;
const NAMED_SCALE = 0.24;
const STEP = 1.4;
const DRAG_PIXELS = 4;

export class Viewport {
  #size = { width: 1, height: 1 };
  #scale = 1;
  // Until the user zooms, the picture stays fitted to the window.
  #fitted = true;
  #sheet;

  constructor(picture) {
    this.#sheet = h("div.sheet", picture);
    this.element = h("div.viewport", { tabindex: -1, "data-detail": "colours", onpointerdown: (event) => this.#drag(event) }, this.#sheet);
    this.element.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    new ResizeObserver(() => this.#fitted && this.fit()).observe(this.element);
  }

  resize(size) {
    this.#size = size;
    if (this.#fitted) this.fit();
    else this.#setScale(this.#scale);
  }

  fit() {
    this.#fitted = true;
    this.#setScale(this.#fittingScale());
  }

  zoomIn() { this.#zoom(STEP); }

  zoomOut() { this.#zoom(1 / STEP); }

  /** Brings one of the picture's elements into view, large enough to read. */
  reveal(element) {
    if (this.#fitted) this.fit();
    const far = this.#scale < READABLE_SCALE;
    if (far) this.#zoom(0.9 / this.#scale);
    const place = far ? "center" : "nearest";
    const [left, top] = [scrollX, scrollY];
    element.scrollIntoView({ block: place, inline: place });
    if (far) scrollTo(left, top);
  }

  #fittingScale() {
    const { offsetWidth, offsetHeight } = this.element;
    return Math.min(1, (offsetWidth - 1) / this.#size.width, (offsetHeight - 1) / this.#size.height);
  }

  #setScale(scale) {
    if (scale <= 0) return;
    this.#scale = scale;
    setStyle(this.#sheet, { width: `${this.#size.width * scale}px`, height: `${this.#size.height * scale}px` });
    setStyle(this.#sheet.firstChild, { transform: `scale(${scale})` });
    const detail = scale < NAMED_SCALE ? "colours" : "names";
    this.element.dataset.detail = scale < READABLE_SCALE ? detail : "all";
  }

  /** Zooms about a point of the screen, by default the window's centre. */
  #zoom(factor, point) {
    const frame = this.element.getBoundingClientRect();
    const { clientX, clientY } = point ?? { clientX: frame.x + frame.width / 2, clientY: frame.y + frame.height / 2 };
    const before = this.#sheet.getBoundingClientRect();
    this.#fitted = false;
    this.#setScale(Math.min(MAX_SCALE, Math.max(this.#fittingScale(), this.#scale * factor)));
    const after = this.#sheet.getBoundingClientRect();
    const growth = after.width / before.width;
    this.element.scrollBy(after.x + (clientX - before.x) * growth - clientX, after.y + (clientY - before.y) * growth - clientY);
  }

  // A pinch on a touch pad also arrives as a wheel with Ctrl.
  #wheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.#zoom(Math.min(STEP, Math.max(1 / STEP, Math.exp(-event.deltaY / 100))), event);
  }

  #drag(start) {
    if (start.pointerType !== "mouse" || start.button !== 0) return;
    const { scrollLeft, scrollTop } = this.element;
    const released = new AbortController();
    const move = ({ clientX, clientY }) => {
      const [dx, dy] = [clientX - start.clientX, clientY - start.clientY];
      if (Math.hypot(dx, dy) < DRAG_PIXELS) return;
      // The capture also keeps the release from clicking a node.
      this.element.setPointerCapture(start.pointerId);
      this.element.scrollTo(scrollLeft - dx, scrollTop - dy);
    };
    addEventListener("pointermove", move, { signal: released.signal });
    addEventListener("pointerup", () => released.abort(), { signal: released.signal });
  }
}
