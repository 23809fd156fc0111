import { element } from "./dom.js";
import { Figure } from "./figure.js";
import { Library } from "./library.js";

/** @import { FileRef } from "./library.js" */

/**
 * @typedef {object} Entry
 * @property {string} id
 * @property {"delivery" | "heading" | "summary"} kind
 * @property {string} [text]
 * @property {string} html the text, which the server has rendered with raw HTML off
 * @property {string} [time]
 * @property {string} [source]
 * @property {string} [channel]
 * @property {string} [delivery_id]
 * @property {FileRef[]} [files]
 */

const clock = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** One session's entries, in the server's order. */
export class Feed {
  #list;
  #library;
  /** @type {Map<string, HTMLElement>} */
  #shown = new Map();
  /** @type {HTMLElement | undefined} what stays in view while media loads, until the user moves */
  #pinned;
  #wanted = "";
  #abort = new AbortController();
  #resizes = new ResizeObserver(() => this.#pinned?.scrollIntoView());

  /**
   * @param {HTMLElement} list
   * @param {string} session
   */
  constructor(list, session) {
    this.#list = list;
    this.#library = new Library(session);
    this.#resizes.observe(list);
    for (const type of ["wheel", "touchmove", "keydown", "pointerdown"]) {
      addEventListener(type, () => (this.#pinned = undefined), { signal: this.#abort.signal, passive: true });
    }
  }

  /**
   * An entry that is already shown stays untouched, so a reconnect neither
   * repeats it nor stops its player.
   * @param {{order: string[], entries: Entry[]}} frame
   */
  update({ order, entries }) {
    const last = this.#list.lastElementChild;
    const following = !last || last.getBoundingClientRect().top < innerHeight;
    const kept = new Set(order);
    for (const [id, node] of this.#shown) {
      if (kept.has(id)) continue;
      node.remove();
      this.#shown.delete(id);
    }
    const added = entries.filter((entry) => !this.#shown.has(entry.id));
    for (const entry of added) this.#shown.set(entry.id, this.#render(entry));

    let next = this.#list.firstElementChild;
    for (const id of order) {
      const node = this.#shown.get(id);
      if (node === next) next = next.nextElementSibling;
      else if (node) this.#list.insertBefore(node, next);
    }
    const newest = added.findLast((entry) => entry.kind === "delivery");
    if (newest && following) this.#pin(this.#shown.get(newest.id));
    this.show(this.#wanted);
  }

  /**
   * Brings a delivery into view, now or when it arrives.
   * @param {string} delivery
   */
  show(delivery) {
    const node = [...this.#shown.values()].find((shown) => shown.dataset.delivery === delivery);
    this.#wanted = node ? "" : delivery;
    if (!node) return;
    this.#list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    node.ariaCurrent = "true";
    this.#pin(node);
  }

  close() {
    this.#abort.abort();
    this.#resizes.disconnect();
    this.#library.close();
    this.#list.replaceChildren();
  }

  /** @param {HTMLElement | undefined} node */
  #pin(node) {
    this.#pinned = node;
    node?.scrollIntoView();
  }

  /**
   * @param {Entry} entry
   * @returns {HTMLElement}
   */
  #render(entry) {
    if (entry.kind === "heading") return element("h2", { className: "divider" }, entry.text ?? "");
    const text = element("div", { className: "text", innerHTML: entry.html });
    if (entry.kind === "summary") {
      return element("details", {}, element("summary", { className: "divider" }, "The conversation was compacted"), text);
    }
    const time = element("time", { dateTime: entry.time }, clock.format(new Date(entry.time ?? 0)));
    const from = entry.source === "script" ? "From a script" : "From the agent";
    const to = entry.channel === "builtin.web" ? "" : ` to ${entry.channel}`;
    const figures = (entry.files ?? []).map((file) => new Figure(file, this.#library).element);
    const card = element("article", {}, element("p", { className: "byline" }, from + to, time), text, ...figures);
    card.dataset.delivery = entry.delivery_id;
    return card;
  }
}
