import { addChangesButtons } from "./changes-opener.js";
import { addCopyButtons } from "./copy.js";
import { parse } from "./dom.js";
import { Figure } from "./figure.js";
import { illustrate } from "./illustrate.js";
import { Subagent } from "./subagent.js";
import { VersionedFigure } from "./versions.js";

/** @import { FileCache } from "./file-cache.js" */
/** @import { MediaList } from "./media-list.js" */

const timeOfDay = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/**
 * Parses the server's HTML, and adds what only a browser can: local times, copy buttons and drawings.
 * @param {string} html
 * @param {string} [session] absent for a reply that is still streaming
 * @returns {DocumentFragment}
 */
export function render(html, session) {
  const content = parse(html);
  for (const time of content.querySelectorAll("time")) {
    const date = new Date(time.dateTime);
    if (Number.isNaN(date.getTime())) continue;
    time.title = dateAndTime.format(date);
    time.textContent = date.toDateString() === new Date().toDateString() ? timeOfDay.format(date) : time.title;
  }
  // An element that can scroll sideways must be focusable, so that the keyboard can scroll it.
  for (const wide of content.querySelectorAll("pre, table")) wide.setAttribute("tabindex", "0");
  addCopyButtons(content);
  illustrate(content, session);
  addChangesButtons(content);
  return content;
}

/** One entry of the transcript, and the files or the subagent that it holds. */
export class Entry {
  #figures;
  #initiallyOpen;
  /** @type {(html: string) => Entry} */
  #build;

  /**
   * @param {string} html
   * @param {string} session
   * @param {FileCache} cache
   * @param {HTMLElement} scroller
   * @param {MediaList} media
   */
  constructor(html, session, cache, scroller, media) {
    this.#build = (other) => new Entry(other, session, cache, scroller, media);
    this.html = html;
    const content = render(html, session);
    this.element = /** @type {HTMLElement} */ (content.firstElementChild);
    this.#figures = [...content.querySelectorAll("figure")].map((figure) => {
      const { file: id = "", name = "", type = "", size } = figure.dataset;
      const file = { id, name, media_type: type, size: Number(size) };
      return this.element.matches(".delivery") ? new VersionedFigure(file, media, scroller, figure) : new Figure(file, cache, scroller, figure);
    });
    this.#initiallyOpen = this.#cards().map((card) => card.open);
    const list = content.querySelector(".subagent");
    this.subagent = list instanceof HTMLElement ? new Subagent(session, list, this.#build) : undefined;
  }

  /**
   * Shows a later version of the entry. A task's card is updated in place around its subagent's transcript, in
   * which the user may be reading or playing media.
   * @param {string} html
   * @returns {Entry} this one, or the one that has taken its place
   */
  update(html) {
    if (html === this.html) return this;
    const next = this.#build(html);
    if (!this.subagent || !next.subagent) {
      next.#replace(this);
      return next;
    }
    const [card, ...rest] = this.element.children;
    const [nextCard, ...nextRest] = next.element.children;
    card.firstElementChild?.replaceChildren(...(nextCard.firstElementChild?.childNodes ?? []));
    for (const node of rest) node.remove();
    card.after(...nextRest);
    this.element.dataset.state = next.element.dataset.state;
    this.html = html;
    return this;
  }

  /**
   * Replaces an earlier version of the entry. It keeps the focus, and the cards that the user has opened or
   * closed.
   * @param {Entry} old
   */
  #replace(old) {
    const cards = this.#cards();
    const focused = old.#cards().findIndex((card) => card.contains(document.activeElement));
    old.#cards().forEach((card, i) => {
      if (!cards[i] || card.open === old.#initiallyOpen[i]) return;
      cards[i].open = card.open;
      this.#initiallyOpen[i] = !card.open;
    });
    old.element.replaceWith(this.element);
    old.close();
    cards[focused]?.querySelector("summary")?.focus({ preventScroll: true });
  }

  close() {
    this.subagent?.close();
    for (const figure of this.#figures) figure.close();
    this.element.remove();
  }

  /** @returns {HTMLDetailsElement[]} */
  #cards() {
    const inner = [...this.element.querySelectorAll("details")];
    return this.element instanceof HTMLDetailsElement ? [this.element, ...inner] : inner;
  }
}
