import { call, sessionPath } from "./api.js";
import { element } from "./dom.js";
import { isText } from "./media-list.js";

/** @import { MediaFile } from "./media-list.js" */

/** @type {Record<string, string | undefined>} */
const kinds = {
  "application/json": "JSON",
  "application/pdf": "PDF",
  "text/csv": "CSV",
  "text/html": "HTML",
  "text/markdown": "Markdown",
  "text/tab-separated-values": "TSV",
};

/** Makes the covers of documents' tiles, and fills in a cover's first lines when it nears the view. */
export class Covers {
  #session;
  #observer;
  /** @type {WeakMap<Element, MediaFile>} */
  #files = new WeakMap();
  /** The requests go one at a time, since the server reads a whole file for each. */
  #queue = Promise.resolve();

  /**
   * @param {string} session
   * @param {HTMLElement} scroller
   */
  constructor(session, scroller) {
    this.#session = session;
    this.#observer = new IntersectionObserver(
      (changes) => {
        for (const { target } of changes.filter((change) => change.isIntersecting)) {
          this.#observer.unobserve(target);
          this.#queue = this.#queue.then(() => this.#fill(target));
        }
      },
      { root: scroller, rootMargin: "200px" },
    );
  }

  /**
   * @param {MediaFile} file
   * @param {string} label
   * @param {() => void} open
   * @returns {HTMLElement}
   */
  make(file, label, open) {
    const lines = element("span", { className: "excerpt" });
    this.#files.set(lines, file);
    if (isText(file)) this.#observer.observe(lines);
    const kind = element("span", { className: "kind" }, kinds[file.media_type] ?? "Text");
    return element("div", { className: "cover" }, lines, kind, element("button", { ariaLabel: label, title: "Open", onclick: open }));
  }

  clear() {
    this.#observer.disconnect();
  }

  /** @param {Element} lines */
  async #fill(lines) {
    if (!lines.isConnected) return;
    // A cover without its lines still opens the file, which then says what is wrong.
    const excerpt = await call(`${sessionPath(this.#session)}/assets/${this.#files.get(lines)?.id}/excerpt`).catch(() => []);
    lines.textContent = excerpt.join("\n");
  }
}
