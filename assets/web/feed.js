import { call, sessionPath } from "./api.js";
import { byID, describe } from "./dom.js";
import { Entry } from "./entry.js";
import { Viewport } from "./viewport.js";

/** @import { Library } from "./library.js" */
/** @typedef {{id: string, html: string}} Rendered */

const list = byID("entries");
const earlier = byID("earlier");

/** One session's entries, in the server's order: the latest at once, and earlier ones by page. */
export class Feed {
  #session;
  #library;
  /** @type {Map<string, Entry>} */
  #shown = new Map();
  /** @type {unknown} changes when the server reorders the transcript */
  #epoch;
  /** The first entry that the stream covers. */
  #first = "";
  /** What to ask for the next earlier page, or zero if there is none. */
  #before = 0;
  /** @type {"ready" | "loading" | "failed"} after a failure only the button tries again */
  #paging = "ready";
  /** The delivery to bring into view once it is here. */
  #wanted = "";

  /**
   * @param {string} session
   * @param {Library} library
   */
  constructor(session, library) {
    this.#session = session;
    this.#library = library;
    this.viewport = new Viewport(() => this.#paging === "ready" && this.#loadEarlier());
    earlier.onclick = () => this.#paging !== "loading" && this.#loadEarlier();
  }

  /**
   * An entry that is already shown stays untouched, so a reconnect neither
   * repeats it nor stops its player.
   * @param {{entries: Rendered[] | null, before: number, epoch: unknown}} snapshot
   */
  restart({ entries, before, epoch }) {
    entries ??= [];
    this.#first = entries[0]?.id ?? "";
    const joint = epoch === this.#epoch ? this.#shown.get(this.#first)?.element : undefined;
    const nodes = [...list.children];
    const kept = new Set(joint ? nodes.slice(0, nodes.indexOf(joint)) : []);
    const covered = new Set(entries.map(({ id }) => id));
    for (const [id, entry] of this.#shown) {
      if (kept.has(entry.element) || covered.has(id)) continue;
      entry.close();
      this.#shown.delete(id);
    }
    let previous = [...kept].at(-1);
    for (const rendered of entries) {
      const node = this.#put(rendered);
      const next = previous ? previous.nextElementSibling : list.firstElementChild;
      if (node !== next) list.insertBefore(node, next);
      previous = node;
    }
    this.#epoch = epoch;
    if (this.#paging === "failed") this.#paging = "ready";
    this.#setBefore(kept.size ? this.#before : before);
    byID("empty").hidden = this.#shown.size > 0;
    this.show(this.#wanted);
  }

  /** @param {Rendered & {after: string}} frame */
  update({ after, ...rendered }) {
    const node = this.#put(rendered);
    if (node.isConnected) return;
    const previous = this.#shown.get(after)?.element;
    if (previous) previous.after(node);
    else if (after) list.append(node);
    else {
      list.insertBefore(node, this.#shown.get(this.#first)?.element ?? null);
      this.#first = rendered.id;
    }
    byID("empty").hidden = true;
    this.viewport.unpin();
    this.show(this.#wanted);
  }

  /** @param {string[]} [ids] the subagents that have news; without it, any may have */
  notifySubagents(ids) {
    for (const entry of this.#shown.values()) entry.subagent?.notify(ids);
  }

  /**
   * Brings a delivery into view: now, from an earlier page, or when it arrives.
   * @param {string} delivery
   */
  show(delivery) {
    this.#wanted = delivery;
    if (!delivery) return;
    const node = [...this.#shown.values()].find(({ element }) => element.dataset.delivery === delivery)?.element;
    if (!node) {
      if (this.#paging === "ready") this.#loadEarlier();
      return;
    }
    this.#wanted = "";
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    node.ariaCurrent = "true";
    this.viewport.reveal(node);
  }

  close() {
    this.viewport.close();
    for (const entry of this.#shown.values()) entry.close();
    this.#shown.clear();
    this.#setBefore(0);
    byID("empty").hidden = true;
  }

  /**
   * @param {Rendered} rendered
   * @returns {HTMLElement} the entry's node, which is in the list only if its ID already was
   */
  #put({ id, html }) {
    const entry = this.#shown.get(id)?.become(html) ?? new Entry(html, this.#session, this.#library, byID("transcript"));
    this.#shown.set(id, entry);
    return entry.element;
  }

  /** @param {number} before */
  #setBefore(before) {
    this.#before = before;
    earlier.hidden = !before;
    earlier.textContent = "Load earlier";
  }

  async #loadEarlier() {
    const [before, epoch] = [this.#before, this.#epoch];
    if (!before) return;
    const stale = () => before !== this.#before || epoch !== this.#epoch;
    this.#paging = "loading";
    earlier.textContent = "Loading earlier…";
    try {
      /** @type {{entries: Rendered[] | null, before: number}} */
      const page = await call(`${sessionPath(this.#session)}/entries?before=${before}`);
      if (!stale()) {
        list.prepend(...(page.entries ?? []).filter(({ id }) => !this.#shown.has(id)).map((rendered) => this.#put(rendered)));
        this.#setBefore(page.before);
      }
      this.#paging = "ready";
      this.show(this.#wanted);
    } catch (error) {
      this.#paging = stale() ? "ready" : "failed";
      if (!stale()) earlier.textContent = `Could not load earlier entries: ${describe(error)}. Try again`;
    }
  }
}
