import { call, sessionPath } from "./api.js";
import { byID, describe, element } from "./dom.js";
import { Figure } from "./figure.js";

/** @import { FileRef, Library } from "./library.js" */

const pane = byID("gallery");
const toggle = byID("toggle-gallery");

/** A session's media, newest first, over its transcript. Any two images can stand side by side. */
export class Gallery {
  #session;
  #library;
  #hint = element("p", { className: "hint", role: "status" });
  #grid = element("div", { className: "grid" });
  #pair = element("section", { className: "pair", ariaLabel: "Comparison" });
  /** @type {Map<string, Figure>} */
  #figures = new Map();
  /** @type {{file: FileRef, box: HTMLInputElement}[]} before, then after */
  #chosen = [];
  /** @type {Figure[]} */
  #compared = [];
  #open = false;

  /**
   * @param {string} session
   * @param {Library} library
   */
  constructor(session, library) {
    this.#session = session;
    this.#library = library;
    toggle.onclick = () => (this.#open ? this.close() : this.#show());
    pane.onkeydown = (event) => {
      if (event.key !== "Escape") return;
      this.close();
      toggle.focus();
    };
  }

  /** Adds the files that have come since it opened. */
  async refresh() {
    if (!this.#open) return;
    try {
      /** @type {FileRef[]} */
      const files = (await call(`${sessionPath(this.#session)}/media`)) ?? [];
      if (!this.#open) return;
      for (const file of files) if (!this.#figures.has(file.id)) this.#add(file);
      this.#hint.textContent = files.length
        ? "Tick Compare on two images to see them side by side."
        : "No media yet. What the agent delivers, what its tools return and what you attach is collected here.";
    } catch (error) {
      this.#hint.textContent = `Could not list the media: ${describe(error)}.`;
    }
  }

  close() {
    this.#setOpen(false);
    this.#chosen = [];
    this.#compare();
    for (const figure of this.#figures.values()) figure.close();
    this.#figures.clear();
    this.#grid.replaceChildren();
    pane.replaceChildren();
  }

  #show() {
    this.#hint.textContent = "Loading…";
    pane.replaceChildren(this.#pair, this.#hint, this.#grid);
    this.#setOpen(true);
    this.refresh();
  }

  /** @param {boolean} open */
  #setOpen(open) {
    this.#open = open;
    pane.hidden = !open;
    toggle.ariaPressed = String(open);
  }

  /** @param {FileRef} file */
  #add(file) {
    const figure = new Figure(file, this.#library, pane);
    this.#figures.set(file.id, figure);
    this.#grid.prepend(figure.element);
    if (!file.media_type.startsWith("image/")) return;
    const box = element("input", { type: "checkbox", ariaLabel: `Compare ${file.name}` });
    box.onchange = () => this.#choose(file, box);
    figure.caption.lastElementChild?.before(element("label", {}, box, "Compare"));
  }

  /**
   * The older image is "before", and is the one that a third choice replaces.
   * @param {FileRef} file
   * @param {HTMLInputElement} box
   */
  #choose(file, box) {
    this.#chosen = this.#chosen.filter((choice) => choice.box !== box);
    if (box.checked) this.#chosen.push({ file, box });
    for (const dropped of this.#chosen.splice(0, this.#chosen.length - 2)) dropped.box.checked = false;
    const oldestFirst = [...this.#figures.keys()];
    this.#chosen.sort((a, b) => oldestFirst.indexOf(a.file.id) - oldestFirst.indexOf(b.file.id));
    this.#compare();
  }

  #compare() {
    for (const figure of this.#compared) figure.close();
    this.#compared = this.#chosen.length === 2 ? this.#chosen.map(({ file }) => new Figure(file, this.#library, pane)) : [];
    const sides = this.#compared.map((figure, i) => element("div", {}, element("h2", {}, i ? "After" : "Before"), figure.element));
    this.#pair.replaceChildren(...sides);
    this.#pair.hidden = sides.length === 0;
    if (sides.length) pane.scrollTo(0, 0);
  }
}
