import { chunks, sessionPath } from "./api.js";

/** @typedef {{id: string, name: string, media_type: string, size: number}} FileRef */

/**
 * What a file is fetched for.
 * @typedef {object} Holder
 * @property {() => boolean} inUse whether it is in view or playing
 * @property {() => void} evicted called when its URL has been revoked
 */

const maxFetches = 2;
const maxHeldBytes = 60 * 1024 ** 2;

/** Fetches one session's files into object URLs, within the page's budgets. */
export class Library {
  #session;
  #abort = new AbortController();
  #fetches = 0;
  /** @type {(() => void)[]} */
  #waiting = [];
  /** @type {Map<Holder, {size: number, url?: string}>} oldest first; no URL while it loads */
  #held = new Map();

  /** @param {string} session */
  constructor(session) {
    this.#session = session;
  }

  /**
   * @param {FileRef} file
   * @param {Holder} holder
   * @returns {Promise<string>} an object URL
   */
  async load(file, holder) {
    if (this.#fetches < maxFetches) this.#fetches++;
    else await new Promise((/** @type {(value: void) => void} */ resolve) => this.#waiting.push(resolve));
    try {
      this.#makeRoom(file.size);
      this.#held.set(holder, { size: file.size });
      const url = URL.createObjectURL(await this.#fetch(file));
      this.#held.set(holder, { size: file.size, url });
      return url;
    } catch (error) {
      this.#held.delete(holder);
      throw error;
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#fetches--;
    }
  }

  /** Stops every fetch and frees every file. */
  close() {
    this.#abort.abort();
    for (const { url } of this.#held.values()) if (url) URL.revokeObjectURL(url);
    this.#held.clear();
  }

  /**
   * @param {FileRef} file
   * @returns {Promise<Blob>}
   */
  async #fetch(file) {
    const parts = [];
    let size = 0;
    for await (const chunk of chunks(`${sessionPath(this.#session)}/assets/${file.id}`, this.#abort.signal)) {
      if ((size += chunk.length) > file.size) throw new Error("it is larger than it was delivered");
      parts.push(chunk);
    }
    return new Blob(parts, { type: file.media_type });
  }

  /**
   * Drops the oldest files, those in use last, until there is room for size bytes.
   * @param {number} size
   */
  #makeRoom(size) {
    const held = [...this.#held].sort(([a], [b]) => Number(a.inUse()) - Number(b.inUse()));
    let total = held.reduce((sum, [, file]) => sum + file.size, size);
    for (const [holder, file] of held) {
      if (total <= maxHeldBytes) return;
      if (!file.url) continue;
      URL.revokeObjectURL(file.url);
      this.#held.delete(holder);
      total -= file.size;
      holder.evicted();
    }
  }
}
