import { request, sessionPath } from "./api.js";
import { describe, element, loadStyles, parse } from "./dom.js";
import { render } from "./entry.js";
import { TableControls } from "./table.js";

/** @import { FileRef } from "./file-cache.js" */

/** @typedef {{html: string, index: number, count: number, place: string, note?: string}} Page */

/** @typedef {{page?: number, search?: string, sort?: number, descending?: boolean, source?: boolean}} View */

const styles = loadStyles("document.css");

/**
 * Shows a CSV, TSV, JSON, Markdown or text file. The server renders it a page at a time, so the browser never holds all of it.
 * @param {string} session
 * @param {FileRef} file
 * @returns {{element: HTMLElement, close: () => void}}
 */
export function documentViewer(session, file) {
  return new Viewer(session, file);
}

class Viewer {
  #path;
  /** @type {(html: string) => DocumentFragment} */
  #parse;
  /** @type {View} */
  #view = {};
  #pageCount = 1;
  #abort = new AbortController();
  /** @type {TableControls | undefined} */
  #table;
  #body;
  #place = element("p", { role: "status" }, "Loading…");
  #note = element("p", { className: "viewer-note", hidden: true });
  #problem = element("p", { className: "viewer-note problem", role: "alert", hidden: true });
  #back = [this.#turner("First page", "«", () => 0), this.#turner("Previous page", "‹", (page) => page - 1)];
  #forward = [this.#turner("Next page", "›", (page) => page + 1), this.#turner("Last page", "»", () => this.#pageCount - 1)];
  #pager = element("div", { className: "pager", hidden: true }, ...this.#back, ...this.#forward);

  /**
   * @param {string} session
   * @param {FileRef} file
   */
  constructor(session, file) {
    this.#path = `${sessionPath(session)}/documents/${file.id}`;
    this.#parse = file.media_type === "text/markdown" ? (html) => render(html, session) : parse;
    this.#body = element("div", { className: "viewer-body", tabIndex: 0, role: "group", ariaLabel: file.name });
    const bar = element("div", { className: "viewer-bar" }, this.#place, this.#pager);
    if (["text/csv", "text/tab-separated-values"].includes(file.media_type)) {
      this.#table = new TableControls(file.name, (change) => this.#show({ ...change, page: 0 }));
      bar.prepend(this.#table.search);
    } else if (file.media_type === "text/markdown") {
      bar.append(this.#sourceButton());
    }
    this.element = element("div", { className: "viewer" }, bar, this.#problem, this.#body, this.#note);
    this.#show({});
  }

  close() {
    this.#table?.close();
    this.#abort.abort();
  }

  /** @param {View} change */
  async #show(change) {
    Object.assign(this.#view, change);
    this.#abort.abort();
    const { signal } = (this.#abort = new AbortController());
    const query = new URLSearchParams(Object.entries(this.#view).map(([name, value]) => [name, String(value)]));
    this.#body.ariaBusy = "true";
    try {
      const [response] = await Promise.all([request(`${this.#path}?${query}`, { signal }), styles]);
      const { data } = await response.json();
      if (!signal.aborted) this.#paint(data);
    } catch (error) {
      if (!signal.aborted) this.#fail(error);
    }
    if (!signal.aborted) this.#body.ariaBusy = null;
  }

  /** @param {Page} page */
  #paint(page) {
    this.#view.page = page.index;
    this.#pageCount = page.count;
    if (this.#table) this.#table.paint(this.#body, parse(page.html));
    else this.#body.replaceChildren(this.#parse(page.html));
    this.#body.scrollTop = 0;
    this.#place.textContent = page.place;
    this.#note.textContent = page.note ?? "";
    this.#note.hidden = !page.note;
    if (this.#problem.contains(document.activeElement)) this.#body.focus();
    this.#problem.hidden = true;
    // A viewer that has had several pages keeps its size, so that its controls stay under the pointer.
    if (page.count > 1) {
      this.#pager.hidden = false;
      this.element.classList.add("paged");
    }
    // A disabled button would lose the focus.
    for (const button of this.#back) button.ariaDisabled = String(page.index === 0);
    for (const button of this.#forward) button.ariaDisabled = String(page.index === page.count - 1);
  }

  /** @param {unknown} error */
  #fail(error) {
    if (!this.#body.hasChildNodes()) this.#place.textContent = "";
    const retry = element("button", { className: "link", onclick: () => this.#show({}) }, "Try again");
    this.#problem.replaceChildren(`Could not load this file: ${describe(error)}. `, retry);
    this.#problem.hidden = false;
  }

  /**
   * @param {string} label
   * @param {string} sign
   * @param {(page: number) => number} target the page to turn to, given the current one
   * @returns {HTMLButtonElement}
   */
  #turner(label, sign, target) {
    const button = element("button", { className: "bare", title: label, ariaLabel: label }, sign);
    button.dataset.repeatable = "";
    button.onclick = () => button.ariaDisabled !== "true" && this.#show({ page: Math.max(target(this.#view.page ?? 0), 0) });
    return button;
  }

  /** @returns {HTMLButtonElement} */
  #sourceButton() {
    const button = element("button", { className: "bare", ariaPressed: "false" }, "Source");
    button.dataset.repeatable = "";
    button.onclick = () => {
      button.ariaPressed = String(!this.#view.source);
      this.#show({ source: !this.#view.source });
    };
    return button;
  }
}
