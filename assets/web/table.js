import { element } from "./dom.js";

/** @import { View } from "./document.js" */

/** How long the search waits for another key. */
const typingMilliseconds = 150;

/** A table's search box and the buttons that sort its columns. The server does the searching and the sorting. */
export class TableControls {
  #onChange;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #typing;

  /**
   * @param {string} name the file's name
   * @param {(change: View) => void} onChange
   */
  constructor(name, onChange) {
    this.#onChange = onChange;
    this.search = element("input", { type: "search", placeholder: "Search", ariaLabel: `Search ${name}`, maxLength: 120 });
    this.search.oninput = () => {
      clearTimeout(this.#typing);
      this.#typing = setTimeout(() => onChange({ search: this.search.value }), typingMilliseconds);
    };
  }

  close() {
    clearTimeout(this.#typing);
  }

  /**
   * Shows a page of the table. After the first, it replaces only the rows, so that a header keeps the focus.
   * @param {HTMLElement} body
   * @param {DocumentFragment} page
   */
  paint(body, page) {
    const [shown, rows] = [body.querySelector("tbody"), page.querySelector("tbody")];
    if (shown && rows) {
      shown.replaceWith(rows);
      return;
    }
    const headers = [...page.querySelectorAll("th")];
    for (const [index, header] of headers.entries()) {
      const button = element("button", { title: "Sort by this column", onclick: () => this.#sort(headers, index) }, ...header.childNodes);
      button.dataset.repeatable = "";
      header.append(button);
    }
    body.replaceChildren(page);
  }

  /**
   * Steps a column from ascending to descending, and then back to the file's order.
   * @param {HTMLElement[]} headers
   * @param {number} index
   */
  #sort(headers, index) {
    const orders = [null, "ascending", "descending"];
    const order = orders[(orders.indexOf(headers[index].ariaSort) + 1) % orders.length];
    for (const header of headers) header.ariaSort = header === headers[index] ? order : null;
    this.#onChange({ sort: order ? index + 1 : 0, descending: order === "descending" });
  }
}
