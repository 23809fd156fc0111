import { call, sessionPath } from "./api.js";
import { randomID } from "./dom.js";
import { Refusal } from "./response.js";

/**
 * Some lines of a diff, with their code as it was shown.
 * @typedef {{turn: string, path: string, side: "old" | "new", first: number, last: number, code: string}} Lines
 * @typedef {Lines & {id: string, text: string}} Comment
 */

/**
 * The comment that is being written. `replaces` is the ID of the comment that it edits.
 * @typedef {Lines & {text: string, replaces?: string}} Writing
 */

/**
 * A session's unsent comments. The server stores them. This tab's storage has the changes that the server has not
 * confirmed, and the comment that is being written. A comment never changes: an edit replaces it with a new one,
 * so two tabs need no merging and every request is safe to repeat.
 */
export class Comments {
  /** @type {Writing | undefined} */
  writing;
  #path;
  #name;
  #changed;
  /** @type {Comment[]} */
  #stored = [];
  /** @type {Comment[]} */
  #added = [];
  /** @type {string[]} */
  #removed = [];
  /** @type {Promise<unknown>} the last request, which the next one waits for */
  #last = Promise.resolve();

  /**
   * @param {string} session
   * @param {(error?: unknown) => void} changed gets the error if the change could not be saved
   */
  constructor(session, changed) {
    this.#path = `${sessionPath(session)}/comments`;
    this.#name = `comments ${session}`;
    this.#changed = changed;
    const kept = JSON.parse(sessionStorage.getItem(this.#name) ?? "null");
    if (kept) ({ added: this.#added, removed: this.#removed, writing: this.writing } = kept);
  }

  /** @returns {Comment[]} in the order of their files and lines */
  get all() {
    const byID = new Map([...this.#stored, ...this.#added].map((comment) => [comment.id, comment]));
    for (const id of this.#removed) byID.delete(id);
    return [...byID.values()].sort((a, b) => a.path.localeCompare(b.path) || a.first - b.first);
  }

  /**
   * Starts a comment, or moves the one that is being written. With no argument it drops that one.
   * @param {Writing} [writing]
   */
  write(writing) {
    this.writing = writing;
    this.#keepInTab();
    this.#changed();
  }

  /** @param {string} text */
  type(text) {
    if (this.writing) this.writing.text = text;
    this.#keepInTab();
  }

  /** Saves the comment that is being written, unless it is blank. */
  finish() {
    if (!this.writing) return;
    const { replaces, ...comment } = this.writing;
    if (comment.text.trim()) {
      this.#added.push({ ...comment, id: randomID() });
      if (replaces) this.#drop(replaces);
    }
    this.write();
    this.refresh();
  }

  /** @param {string} id */
  remove(id) {
    this.#drop(id);
    this.write(this.writing);
    this.refresh();
  }

  /** Saves this tab's changes, and takes in those of other tabs. */
  refresh() {
    return this.#exchange([]).catch(this.#changed);
  }

  /** Sends all the comments as one message. */
  async send() {
    this.finish();
    const ids = this.all.map(({ id }) => id);
    try {
      await this.#exchange(ids);
    } catch (error) {
      // The message may have arrived although its answer did not.
      if (!(error instanceof Refusal)) await this.#exchange([]).catch(() => {});
      if (this.all.some(({ id }) => ids.includes(id))) throw error;
    }
  }

  /** @param {string} id */
  #drop(id) {
    this.#added = this.#added.filter((comment) => comment.id !== id);
    this.#removed.push(id);
  }

  /** @param {string[]} send */
  #exchange(send) {
    const exchange = this.#last.then(async () => {
      const [add, remove] = [[...this.#added], [...this.#removed]];
      this.#stored = (await call(this.#path, { add, remove, send })) ?? [];
      this.#added = this.#added.filter((comment) => !add.includes(comment));
      this.#removed = this.#removed.filter((id) => !remove.includes(id));
      this.#keepInTab();
      this.#changed();
    });
    this.#last = exchange.catch(() => {});
    return exchange;
  }

  #keepInTab() {
    sessionStorage.removeItem(this.#name);
    if (!this.writing && this.#added.length + this.#removed.length === 0) return;
    try {
      sessionStorage.setItem(this.#name, JSON.stringify({ added: this.#added, removed: this.#removed, writing: this.writing }));
    } catch {
      // Comments too large for the storage are kept by the server alone.
    }
  }
}

/**
 * @param {Pick<Lines, "side" | "first" | "last">} lines
 * @returns {string} such as "old lines 3–5"
 */
export function nameLines({ side, first, last }) {
  return `${side === "old" ? "old " : ""}${first === last ? `line ${first}` : `lines ${first}–${last}`}`;
}
