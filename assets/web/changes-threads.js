import { commentActions, commentCard, commentForm, focusForm } from "./comments-card.js";
import { element } from "./dom.js";

/** @import { DiffLines } from "./changes-lines.js" */
/** @import { Comment, Comments, Lines, Writing } from "./comments.js" */

/** Shows comments under their lines. A comment whose lines are not there is shown apart, with its own copy of the code. */
export class Threads {
  /** Holds the comments that are shown apart. */
  apart = element("div", { className: "apart" });
  #comments;
  #fallback;
  /** @type {DiffLines | undefined} */
  #lines;
  /** @type {Map<string | Writing, HTMLElement>} what is shown, by a comment's ID or the comment that is being written */
  #shown = new Map();

  /**
   * @param {Comments} comments
   * @param {HTMLElement} fallback takes the focus from a comment that has no line
   */
  constructor(comments, fallback) {
    this.#comments = comments;
    this.#fallback = fallback;
  }

  /**
   * Leaves in place whatever has not changed, since the user may be typing there.
   * @param {(Comment | Writing)[]} items
   * @param {DiffLines | undefined} lines
   * @param {(item: Lines) => string} reason says why a comment is shown apart
   */
  show(items, lines, reason) {
    const keyOf = (/** @type {Comment | Writing} */ item) => ("id" in item ? item.id : item);
    const keys = new Set(lines === this.#lines ? items.map(keyOf) : []);
    this.#lines = lines;
    for (const [key, shown] of this.#shown) {
      if (keys.has(key)) continue;
      shown.remove();
      this.#shown.delete(key);
    }
    const placed = items.filter((item) => lines?.code(item) === item.code);
    for (const item of items) {
      if (this.#shown.has(keyOf(item))) continue;
      const detached = placed.includes(item) ? undefined : { reason: reason(item) };
      const content = this.#build(item, detached);
      this.#shown.set(keyOf(item), lines && !detached ? lines.addRow(item, content) : this.apart.appendChild(content));
    }
    lines?.mark("commented", placed);
  }

  /**
   * @param {string} id
   * @returns {HTMLElement | undefined}
   */
  cardOf(id) {
    return this.#shown.get(id);
  }

  /**
   * @param {Comment | Writing} item
   * @param {{reason: string}} [detached]
   */
  #build(item, detached) {
    const leave = () => ((!detached && this.#lines?.button(item.side, item.last)) || this.#fallback).focus({ preventScroll: true });
    if ("id" in item) return commentCard(item, detached, ...commentActions(this.#comments, item, leave));
    return commentForm(this.#comments, item, { detached, closing: leave, grow: detached ? undefined : (step) => this.#grow(item, step) });
  }

  /**
   * Adds the line above or below to the comment that is being written.
   * @param {Writing} writing
   * @param {number} step
   */
  #grow(writing, step) {
    const grown = step < 0 ? { ...writing, first: writing.first - 1 } : { ...writing, last: writing.last + 1 };
    const code = this.#lines?.code(grown);
    if (code !== undefined) this.#comments.write({ ...grown, code });
    focusForm();
  }
}
