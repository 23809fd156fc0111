import { call, sessionPath } from "./api.js";
import { byID, describe, element, icon } from "./dom.js";
import { Entry } from "./entry.js";
import { Viewport } from "./viewport.js";

/** @import { FileCache } from "./file-cache.js" */
/** @import { MediaList } from "./media-list.js" */
/** @typedef {{id: string, html: string}} Rendered IDs start with a record's number, and sort as their entries are shown */
/** @typedef {{entries: Rendered[] | null, before: number, summary?: string}} Span */
/** @typedef {{delivery: string} | {file: string, seq: number}} Target a delivery, or a file and the record that holds it */

const list = byID("entries");
const earlier = byID("earlier");

/** One session's entries, in the server's order: the latest at once, and earlier ones by page. */
export class Feed {
  #session;
  #cache;
  #media;
  /** @type {Map<string, Entry>} */
  #shown = new Map();
  /** @type {unknown} changes when the server reorders the transcript */
  #epoch;
  /** The first entry that the stream covers. */
  #first = "";
  /** The "before" parameter that fetches the next earlier page, or zero if there is none. */
  #before = 0;
  /** @type {"ready" | "loading" | "failed"} after a failure only the button tries again */
  #paging = "ready";
  /** The ID of a compaction's summary, once that is shown. */
  #summary = "";
  /** @type {"hidden" | "partly" | "shown"} how much is shown of the turns that the summary replaces */
  #summarised = "hidden";
  /** @type {Target | undefined} what to scroll to once it has loaded */
  #wanted;

  /**
   * @param {string} session
   * @param {FileCache} cache
   * @param {MediaList} media
   */
  constructor(session, cache, media) {
    this.#session = session;
    this.#cache = cache;
    this.#media = media;
    this.viewport = new Viewport(() => this.#paging === "ready" && (this.#before || this.#summarised === "partly") && this.#loadEarlier());
    earlier.onclick = () => this.#paging !== "loading" && this.#loadEarlier();
  }

  /**
   * Shows a snapshot from the stream. An entry that is already shown stays untouched, so a reconnect neither
   * repeats it nor stops its player.
   * @param {Span & {epoch: unknown}} snapshot
   */
  restart({ entries, before, epoch, summary = "" }) {
    entries ??= [];
    if (epoch === this.#epoch && this.#summarised !== "hidden") entries = entries.filter(({ id }) => id >= this.#summary);
    this.#first = entries[0]?.id ?? "";
    const overlap = epoch === this.#epoch ? this.#shown.get(this.#first)?.element : undefined;
    const nodes = [...list.children];
    const kept = new Set(overlap ? nodes.slice(0, nodes.indexOf(overlap)) : []);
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
    if (!kept.size) [this.#summary, this.#summarised] = [summary, "hidden"];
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

  /** @param {string[]} [ids] the subagents that have changed; if omitted, any may have */
  notifySubagents(ids) {
    for (const entry of this.#shown.values()) entry.subagent?.notify(ids);
  }

  /**
   * Brings an entry into view: now, from an earlier page, or when it arrives.
   * @param {Target} [target]
   */
  show(target) {
    this.#wanted = target;
    if (!target) return;
    const node = this.#find(target);
    if (!node) {
      if (this.#paging === "ready" && (this.#before || "file" in target)) this.#loadEarlier();
      return;
    }
    this.#wanted = undefined;
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    node.ariaCurrent = "true";
    this.viewport.reveal(node);
    if ("file" in target) focusEntry(node);
  }

  /**
   * @param {Target} target
   * @returns {HTMLElement | undefined}
   */
  #find(target) {
    const entries = [...this.#shown];
    if ("delivery" in target) return entries.find(([, { element }]) => element.dataset.delivery === target.delivery)?.[1].element;
    const holder = entries.find(([, { element }]) => element.querySelector(`[data-file="${CSS.escape(target.file)}"]`));
    if (holder) return holder[1].element;
    // A subagent's file, or one that a rewind took away, has no entry of its own. Use the entry before it.
    const isLoaded = (/** @type {string} */ id) => this.#summarised !== "hidden" || id >= this.#summary;
    const nearest = entries.map(([id]) => id).filter((id) => isLoaded(id) && parseInt(id) <= target.seq).sort().at(-1);
    if (nearest) return this.#shown.get(nearest)?.element;
    return earlier.hidden && list.firstElementChild instanceof HTMLElement ? list.firstElementChild : undefined;
  }

  close() {
    this.viewport.close();
    this.#epoch = this.#wanted = undefined;
    for (const entry of this.#shown.values()) entry.close();
    this.#shown.clear();
    this.#summary = "";
    this.#setBefore(0);
    byID("empty").hidden = true;
  }

  /**
   * @param {Rendered} rendered
   * @returns {HTMLElement} the entry's node, which is in the list only if its ID already was
   */
  #put({ id, html }) {
    const entry = this.#shown.get(id)?.update(html) ?? new Entry(html, this.#session, this.#cache, byID("transcript"), this.#media);
    this.#shown.set(id, entry);
    offerRewind(entry.element, id);
    return entry.element;
  }

  /** @param {number} before */
  #setBefore(before) {
    this.#before = before;
    const hidden = !before && (!this.#summary || this.#summarised === "shown");
    if (hidden && document.activeElement === earlier) byID("transcript").focus({ preventScroll: true });
    earlier.hidden = hidden;
    earlier.textContent = before || this.#summarised !== "hidden" ? "Load earlier" : "Show the turns before the summary";
  }

  async #loadEarlier() {
    if (earlier.hidden) return;
    const [before, epoch] = [this.#before, this.#epoch];
    const stale = () => before !== this.#before || epoch !== this.#epoch;
    this.#paging = "loading";
    earlier.textContent = "Loading earlier…";
    try {
      const first = this.#summarised === "hidden" ? this.#summary : [...this.#shown.keys()].sort()[0];
      const page = await call(`${sessionPath(this.#session)}/${before ? `entries?before=${before}` : `summarised?before=${first}`}`);
      if (!stale()) {
        if (before) this.#addSpan(page);
        else this.#addSummarised(page);
      }
      this.#paging = "ready";
      this.show(this.#wanted);
    } catch (error) {
      this.#paging = stale() ? "ready" : "failed";
      if (!stale()) earlier.textContent = `Could not load earlier entries: ${describe(error)}. Try again`;
    }
  }

  /** @param {Span} span */
  #addSpan({ entries, before, summary = "" }) {
    this.#prepend(entries ?? []);
    this.#summary = summary;
    this.#setBefore(before);
  }

  /**
   * Adds a page of the turns before a summary. Until now only their deliveries were shown, under a heading, so
   * those are removed first and come back in their own places.
   * @param {{entries: Rendered[], more: boolean}} page
   */
  #addSummarised({ entries, more }) {
    const opening = this.#summarised === "hidden";
    for (const [id, entry] of this.#shown) {
      if (!opening || id >= this.#summary) continue;
      entry.close();
      this.#shown.delete(id);
    }
    this.#prepend(entries);
    this.#summarised = more ? "partly" : "shown";
    this.#setBefore(0);
    const last = this.#shown.get(entries.at(-1)?.id ?? "")?.element;
    if (!opening || !last) return;
    this.viewport.reveal(last);
    focusEntry(last);
  }

  /** @param {Rendered[]} entries */
  #prepend(entries) {
    list.prepend(...entries.filter(({ id }) => !this.#shown.has(id)).map((rendered) => this.#put(rendered)));
  }
}

/**
 * Gives a prompt a button that rewinds to before it. settings.js handles the click.
 * Tab passes over it, since the Rewind button lists every prompt.
 * @param {HTMLElement} entry
 * @param {string} id
 */
function offerRewind(entry, id) {
  if (!entry.matches(".user") || entry.querySelector("[data-rewind]")) return;
  const button = element("button", { className: "bare", tabIndex: -1, title: "Go back to before this prompt", ariaLabel: "Go back to before this prompt" }, icon("restore"));
  button.dataset.rewind = String(parseInt(id));
  entry.append(button);
}

/**
 * Focuses an entry, so that Tab continues from there.
 * @param {HTMLElement} entry
 */
function focusEntry(entry) {
  entry.tabIndex = -1;
  entry.focus({ preventScroll: true });
}
