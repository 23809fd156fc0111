import { element } from "./dom.js";

/** @import { Box, Rect } from "./mark-storage.js" */
/** @typedef {{x: number, y: number}} Point */

/** A press that moves less than this on the screen is a click. */
const dragPixels = 4;
/** How far an arrow key moves an edge on the screen. */
const stepPixels = 10;
/** A box's handles, named as on a compass. */
const handles = ["n", "e", "s", "w", "nw", "ne", "se", "sw"];
/** @type {Record<string, number[] | undefined>} */
const arrows = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @type {(value: number, low: number, high: number) => number} */
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

/** Lies over an image at any scale, and lets a mouse, a finger or the keyboard draw and change its boxes. */
export class Layer {
  element = element("div", { className: "layer" });
  #size;
  #editor;
  /** @type {Map<Box, HTMLElement>} */
  #outlines = new Map();

  /**
   * @param {{width: number, height: number}} size of the image, in its own pixels
   * @param {object} editor
   * @param {(box: Box) => void} editor.add
   * @param {(box: Box) => void} editor.remove
   * @param {(box: Box) => void} editor.changed called when a box has been moved or resized
   * @param {(box: Box) => void} editor.select
   * @param {(box: Box) => void} editor.editNote
   */
  constructor(size, editor) {
    this.#size = size;
    this.#editor = editor;
    this.element.onpointerdown = (event) => this.#press(event);
    // A press would otherwise take the focus from the note or the box that was just given it.
    this.element.onmousedown = (event) => event.preventDefault();
  }

  /** @param {Box[]} boxes */
  show(boxes) {
    this.#outlines = new Map(boxes.map((box, i) => [box, this.#outline(box, i + 1)]));
    this.element.replaceChildren(...this.#outlines.values());
  }

  /** @param {Box} selected */
  select(selected) {
    for (const [box, outline] of this.#outlines) outline.classList.toggle("selected", box === selected);
  }

  /** @param {Box} box */
  focus(box) {
    this.#outlines.get(box)?.focus();
  }

  /** @param {Box} box */
  reveal(box) {
    this.#outlines.get(box)?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /**
   * @param {HTMLElement} view the element that scrolls the image
   * @returns {Box} a new box in the middle of what is in view, beside any box that is already there
   */
  centredBox(view) {
    const { left, top, right, bottom } = view.getBoundingClientRect();
    const [from, to] = [this.#toImage({ clientX: left, clientY: top }), this.#toImage({ clientX: right, clientY: bottom })];
    const [width, height] = [Math.ceil((to.x - from.x) / 4) || 1, Math.ceil((to.y - from.y) / 4) || 1];
    let rect = { x: Math.floor((from.x + to.x - width) / 2), y: Math.floor((from.y + to.y - height) / 2), width, height };
    for (const { x, y } of this.#outlines.keys()) if (x === rect.x && y === rect.y) rect = this.#moved(rect, 3 * this.#step(), 3 * this.#step());
    return { ...this.#moved(rect, 0, 0), note: "" };
  }

  /**
   * @param {Box} box
   * @param {number} number
   */
  #outline(box, number) {
    const grips = handles.map((handle) => element("i", { className: handle }));
    const outline = element("button", { type: "button", className: "box", ariaLabel: `Box ${number}` }, element("b", {}, String(number)), ...grips);
    outline.setAttribute("aria-describedby", "box-keys");
    outline.onfocus = () => this.#editor.select(box);
    outline.onkeydown = (event) => this.#key(event, box, outline);
    outline.onclick = ({ detail }) => detail === 0 && this.#editor.editNote(box);
    this.#place(outline, box);
    return outline;
  }

  /**
   * @param {HTMLElement} outline
   * @param {Rect} rect
   */
  #place(outline, { x, y, width, height }) {
    const [across, down] = [100 / this.#size.width, 100 / this.#size.height];
    Object.assign(outline.style, { left: `${x * across}%`, top: `${y * down}%`, width: `${width * across}%`, height: `${height * down}%` });
    // A small box lies above a large one, so that both can be reached.
    outline.style.zIndex = String(Math.round(10_000 - width * across * height * down));
  }

  /**
   * @param {KeyboardEvent} event
   * @param {Box} box
   * @param {HTMLElement} outline
   */
  #key(event, box, outline) {
    if ((event.key === "Delete" || event.key === "Backspace") && !event.repeat) {
      event.preventDefault();
      return this.#editor.remove(box);
    }
    const direction = arrows[event.key];
    if (!direction || event.metaKey) return;
    event.preventDefault();
    const [dx, dy] = direction.map((sign) => sign * (event.altKey || event.ctrlKey ? 1 : this.#step()));
    const resized = { width: clamp(box.width + dx, 1, this.#size.width - box.x), height: clamp(box.height + dy, 1, this.#size.height - box.y) };
    Object.assign(box, event.shiftKey ? resized : this.#moved(box, dx, dy));
    this.#place(outline, box);
    this.reveal(box);
    this.#editor.changed(box);
  }

  /**
   * Follows a drag: on a handle it resizes the box, on a box it moves it, and elsewhere or with Shift it draws one.
   * @param {PointerEvent} press
   */
  #press(press) {
    if (!press.isPrimary || press.button !== 0) return;
    const target = /** @type {HTMLElement} */ (press.target);
    const [box, outline = element("div", { className: "box selected" })] = [...this.#outlines].find(([, own]) => !press.shiftKey && own.contains(target)) ?? [];
    const start = this.#toImage(press);
    /** @type {Rect | undefined} */
    let rect;
    if (box) outline.focus({ preventScroll: true });

    const layer = this.element;
    layer.setPointerCapture(press.pointerId);
    layer.onpointermove = (move) => {
      if (move.pointerId !== press.pointerId || (!rect && Math.hypot(move.clientX - press.clientX, move.clientY - press.clientY) < dragPixels)) return;
      const at = this.#toImage(move);
      if (!box) rect = this.#between(start, at);
      else if (target.matches("i")) rect = this.#resized(box, target.className, at.x - start.x, at.y - start.y);
      else rect = this.#moved(box, at.x - start.x, at.y - start.y);
      this.#place(outline, rect);
      if (!box && !outline.isConnected) layer.append(outline);
    };
    // The browser cancels a drag when a second finger starts to pan.
    layer.onpointerup = layer.onpointercancel = (end) => {
      if (end.pointerId !== press.pointerId) return;
      layer.onpointermove = layer.onpointerup = layer.onpointercancel = null;
      if (end.type === "pointercancel") rect = undefined;
      if (box) {
        this.#place(outline, Object.assign(box, rect));
        this.#editor.changed(box);
        return;
      }
      outline.remove();
      if (!rect) return;
      const drawn = { ...rect, note: "" };
      this.#editor.add(drawn);
      this.#editor.editNote(drawn);
    };
  }

  /**
   * @param {{clientX: number, clientY: number}} onScreen
   * @returns {Point} the nearest point of the image
   */
  #toImage({ clientX, clientY }) {
    const { left, top, width, height } = this.element.getBoundingClientRect();
    return { x: Math.round(clamp((clientX - left) / width, 0, 1) * this.#size.width), y: Math.round(clamp((clientY - top) / height, 0, 1) * this.#size.height) };
  }

  /** @returns {number} stepPixels in the image's pixels */
  #step() {
    return Math.max(1, Math.round((stepPixels * this.#size.width) / this.element.offsetWidth));
  }

  /**
   * @param {Point} a
   * @param {Point} b
   * @returns {Rect} the rectangle with these opposite corners, inside the image and at least a pixel in size
   */
  #between(a, b) {
    const { width, height } = this.#size;
    const [x, y] = [clamp(Math.min(a.x, b.x), 0, width - 1), clamp(Math.min(a.y, b.y), 0, height - 1)];
    return { x, y, width: clamp(Math.max(a.x, b.x) - x, 1, width - x), height: clamp(Math.max(a.y, b.y) - y, 1, height - y) };
  }

  /**
   * @param {Rect} rect
   * @param {number} dx
   * @param {number} dy
   * @returns {Rect}
   */
  #moved({ x, y, width, height }, dx, dy) {
    return { x: clamp(x + dx, 0, this.#size.width - width), y: clamp(y + dy, 0, this.#size.height - height), width, height };
  }

  /**
   * @param {Rect} rect
   * @param {string} handle
   * @param {number} dx
   * @param {number} dy
   * @returns {Rect}
   */
  #resized({ x, y, width, height }, handle, dx, dy) {
    const shift = (/** @type {string} */ side, /** @type {number} */ distance) => (handle.includes(side) ? distance : 0);
    return this.#between({ x: x + shift("w", dx), y: y + shift("n", dy) }, { x: x + width + shift("e", dx), y: y + height + shift("s", dy) });
  }
}
