import { call, sessionPath } from "./api.js";
import { describe, element, parse } from "./dom.js";

/** @import { MediaFile } from "./media-list.js" */

/** How many rows show at first, and how many each "Show more" adds. */
const rowsAtOnce = 1000;

/** The diff of two text files, which the server renders. Its folded lines and its cut-off end open on request. */
export class ComparedText {
  element = element("div", { className: "lines", tabIndex: -1 }, element("p", { className: "placeholder" }, "Comparing…"));
  #path;
  #query;
  #rows = rowsAtOnce;
  #identical;
  /** Counts the requests, so that only the last one's answer is shown. */
  #request = 0;

  /**
   * @param {string} session
   * @param {MediaFile} before
   * @param {MediaFile} after
   * @param {boolean} sideBySide
   */
  constructor(session, before, after, sideBySide) {
    this.#path = `${sessionPath(session)}/compare`;
    this.#query = new URLSearchParams({ before: before.id, after: after.id, layout: sideBySide ? "split" : "unified" });
    this.#identical = before.sha256 === after.sha256;
    this.#load();
  }

  close() {
    this.#request++;
  }

  async #load() {
    const request = ++this.#request;
    const content = await call(`${this.#path}?${this.#query}&rows=${this.#rows}`).then(
      ({ html, complete }) => (html ? this.#table(html, complete) : this.#sameText()),
      (error) => element("p", { className: "placeholder", role: "alert" }, `Could not compare the files: ${describe(error)}.`, element("button", { onclick: () => this.#load() }, "Try again")),
    );
    if (request !== this.#request) return;
    const focusedRow = this.element.querySelector("tr:focus-within");
    const row = focusedRow instanceof HTMLTableRowElement ? focusedRow.rowIndex : -1;
    const hadFocus = this.element.contains(document.activeElement);
    this.element.replaceChildren(content);
    // The button that was pressed is gone, so the focus goes to the first of the rows that took its place.
    const target = this.element.querySelectorAll("tr")[row] ?? this.element;
    target.tabIndex = -1;
    if (hadFocus) target.focus({ preventScroll: true });
  }

  #sameText() {
    const text = this.#identical ? "No line differs." : "No line differs. Only the encoding, the line endings or the spacing of the JSON does.";
    return element("p", { className: "placeholder" }, text);
  }

  /**
   * @param {string} html
   * @param {boolean} complete whether the server will give no more rows than these
   */
  #table(html, complete) {
    const table = parse(html);
    for (const fold of table.querySelectorAll(".fold > td")) {
      const unfold = () => {
        this.#query.append("unfold", fold.parentElement?.dataset.line ?? "");
        this.#load();
      };
      fold.replaceChildren(element("button", { className: "link", onclick: unfold }, `Show ${fold.textContent}`));
    }
    const more = () => {
      this.#rows += rowsAtOnce;
      this.#load();
    };
    if (!complete) table.querySelector(".rest > td")?.append(" ", element("button", { className: "link", onclick: more }, "Show more"));
    return table;
  }
}
