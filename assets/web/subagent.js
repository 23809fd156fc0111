import { call, sessionPath } from "./api.js";
import { describe, element, pause } from "./dom.js";

/** @import { Entry } from "./entry.js" */

/** The least time between two requests for one transcript. */
const gapMilliseconds = 250;

/** A subagent's transcript, in the card of its task. It asks the server only while the card is open. */
export class Subagent {
  #path;
  #card;
  #list;
  #build;
  #note = element("p", { className: "facts", role: "status" }, "Loading…");
  /** @type {Map<string, Entry>} */
  #shown = new Map();
  /** The last record that is shown. */
  #head = 0;
  #stale = true;
  #loading = false;

  /**
   * @param {string} session
   * @param {HTMLElement} list the empty element to fill
   * @param {(html: string) => Entry} build
   */
  constructor(session, list, build) {
    this.id = list.dataset.task ?? "";
    this.#path = `${sessionPath(session)}/subagents/${encodeURIComponent(this.id)}`;
    this.#list = list;
    this.#build = build;
    this.#card = /** @type {HTMLDetailsElement} */ (list.parentElement);
    this.#card.ontoggle = () => this.notify([]);
    list.append(this.#note);
  }

  /** @param {string[]} [ids] the subagents that have changed; if omitted, any may have */
  notify(ids) {
    this.#stale ||= ids?.includes(this.id) ?? true;
    for (const entry of this.#shown.values()) entry.subagent?.notify(ids);
    this.#catchUp();
  }

  close() {
    this.#card.ontoggle = null;
    for (const entry of this.#shown.values()) entry.close();
    this.#shown.clear();
  }

  async #catchUp() {
    if (this.#loading) return;
    this.#loading = true;
    try {
      while (this.#stale && this.#card.open && this.#card.checkVisibility()) {
        this.#stale = false;
        const { entries, head } = await call(`${this.#path}?after=${this.#head}`);
        if (!this.#card.isConnected) return;
        this.#show(entries);
        this.#head = head;
        await pause(gapMilliseconds);
      }
    } catch (error) {
      this.#stale = true;
      const again = element("button", { className: "link", onclick: () => this.#catchUp() }, "Try again");
      this.#note.replaceChildren(`Could not load this transcript: ${describe(error)}. `, again);
      this.#list.append(this.#note);
    } finally {
      this.#loading = false;
    }
  }

  /** @param {{id: string, html: string}[]} entries all of them, with no HTML for those that are unchanged */
  #show(entries) {
    this.#note.remove();
    const listed = new Set(entries.map(({ id }) => id));
    for (const [id, entry] of this.#shown) {
      if (listed.has(id)) continue;
      entry.close();
      this.#shown.delete(id);
    }
    /** @type {Element | undefined} */
    let previous;
    for (const { id, html } of entries) {
      const old = this.#shown.get(id);
      const entry = old && !html ? old : (old?.update(html) ?? this.#build(html));
      this.#shown.set(id, entry);
      if (!old) this.#list.insertBefore(entry.element, previous ? previous.nextSibling : this.#list.firstChild);
      previous = entry.element;
    }
  }
}
