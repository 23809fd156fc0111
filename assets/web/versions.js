import { element, iconButton, loadStyles } from "./dom.js";
import { Figure } from "./figure.js";
import { timeOf } from "./media-list.js";

/** @import { FileRef } from "./file-cache.js" */
/** @import { MediaList } from "./media-list.js" */

/** Loads the code and the styles that open a file or compare two. */
export async function loadDialogs() {
  const [dialogs] = await Promise.all([import("./versions-dialog.js"), loadStyles("compare.css"), loadStyles("diff.css")]);
  return dialogs;
}

/**
 * A delivered file. If its name was delivered more than once, a bar above the file steps through those versions in
 * place. Only the version that is shown is loaded.
 */
export class VersionedFigure {
  #media;
  #scroller;
  #original;
  #shown;
  #figure;
  #previous = iconButton("left", "Previous version", () => this.#step(-1));
  #next = iconButton("right", "Next version", () => this.#step(1));
  #position = element("span", { className: "position" });
  #about = element("bdi", { className: "about" });
  #latest = element("button", { className: "bare", onclick: () => this.#step(Infinity) }, "Latest");
  #compare = element("button", { onclick: () => this.#openComparison() }, "Compare");
  #bar = element("div", { className: "versions", role: "group" }, this.#previous, this.#position, this.#next, this.#latest, this.#compare, this.#about);

  /**
   * @param {FileRef} file
   * @param {MediaList} media
   * @param {HTMLElement} scroller the file loads as it nears the visible part of this element
   * @param {HTMLElement} figure the empty element to fill
   */
  constructor(file, media, scroller, figure = element("figure")) {
    this.#media = media;
    this.#scroller = scroller;
    this.#original = this.#shown = file;
    this.element = figure;
    this.#figure = new Figure(file, media.cache, scroller, figure);
    this.#bar.ariaLabel = `Versions of ${file.name}`;
    for (const button of [this.#previous, this.#next]) button.toggleAttribute("data-repeatable");
    this.#bar.onkeydown = (event) => {
      const steps = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
      if (!steps || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      this.#bar.click(); // The transcript then keeps its place, as it does after a click on a button.
      this.#step(steps);
    };
    media.watch(this.#update);
  }

  close() {
    this.#media.unwatch(this.#update);
    this.#figure.close();
  }

  #locate() {
    const versions = this.#media.versionsOf(this.#original);
    return { versions, index: versions.findIndex(({ id }) => id === this.#shown.id) };
  }

  #update = () => {
    const { versions, index } = this.#locate();
    if (versions.length < 2) return;
    const file = versions[index];
    const position = `Version ${index + 1} of ${versions.length}`;
    if (this.#position.textContent !== position) this.#position.textContent = position;
    // A disabled button would drop the focus.
    this.#previous.ariaDisabled = String(index === 0);
    this.#next.ariaDisabled = this.#latest.ariaDisabled = String(index === versions.length - 1);
    // The text around the figure describes the original, so another version brings its own.
    this.#about.hidden = file.id === this.#original.id;
    this.#about.textContent = this.#about.title = [timeOf(file), file.caption].filter(Boolean).join(" · ");
    if (!this.element.contains(this.#bar)) this.element.prepend(this.#bar);
  };

  /** @param {number} steps how many versions to go forward, at most */
  #step(steps) {
    const { versions, index } = this.#locate();
    const file = versions[Math.max(0, Math.min(index + steps, versions.length - 1))];
    if (file.id === this.#shown.id) return;
    const focused = [...this.#bar.querySelectorAll("button")].find((button) => button === document.activeElement);
    // If the figure shrank while the next version loads, the buttons would move from under the pointer.
    this.element.style.minHeight = `${this.element.offsetHeight}px`;
    this.#figure.close();
    this.element.removeAttribute("class");
    this.#shown = file;
    this.#figure = new Figure(file, this.#media.cache, this.#scroller, this.element);
    this.#position.role = "status"; // only now, or each new delivery would be announced by all of its versions
    this.#update();
    focused?.focus({ preventScroll: true });
  }

  /** Compares the version that is shown with the original or, if it is the original, with its neighbour. */
  async #openComparison() {
    const { versions, index } = this.#locate();
    const original = versions.findIndex(({ id }) => id === this.#original.id);
    const other = original === index ? Math.abs(index - 1) : original;
    const { openComparison } = await loadDialogs();
    openComparison(this.#media, versions[Math.min(index, other)], versions[Math.max(index, other)]);
  }
}
