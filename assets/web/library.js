import { request, sessionPath } from "./api.js";
import { chunks } from "./response.js";

/** @typedef {{id: string, name: string, media_type: string, size: number}} FileRef */

/**
 * What a file is fetched for.
 * @typedef {object} Holder
 * @property {() => boolean} inView
 * @property {() => boolean} playing
 * @property {() => void} evicted called when its URL has been revoked
 */

/**
 * @typedef {object} Loan
 * @property {Set<Holder>} holders
 * @property {AbortController} abort
 * @property {number} bytes what counts against the budget, which is nothing while it waits its turn
 * @property {Promise<string>} [loaded]
 * @property {string} [url]
 * @property {Blob} [blob]
 */

const maxFetches = 2;
const maxHeldBytes = 60 * 1024 ** 2;

/**
 * Fetches one session's files into object URLs, within the page's budgets.
 * A file that is shown in several places is held once.
 */
export class Library {
  #session;
  #fetches = 0;
  /** @type {(() => void)[]} */
  #waiting = [];
  /** @type {Map<string, Loan>} by file, oldest first */
  #loans = new Map();

  /** @param {string} session */
  constructor(session) {
    this.#session = session;
  }

  /**
   * @param {FileRef} file
   * @param {Holder} holder which must release the file, even if it fails to load
   * @returns {Promise<string>} an object URL
   */
  borrow(file, holder) {
    const loan = this.#loans.get(file.id) ?? { holders: new Set(), abort: new AbortController(), bytes: 0 };
    this.#loans.set(file.id, loan);
    loan.holders.add(holder);
    return (loan.loaded ??= this.#load(file, loan));
  }

  /**
   * An image element reports a bad header, but shows bad pixels as a blank.
   * @param {FileRef} file a borrowed image
   * @returns {Promise<boolean>} whether its pixels are damaged
   */
  async damaged(file) {
    const blob = this.#loans.get(file.id)?.blob;
    try {
      if (blob) (await createImageBitmap(blob, { resizeWidth: 1, resizeHeight: 1, resizeQuality: "pixelated" })).close();
      return false;
    } catch {
      return true;
    }
  }

  /**
   * Frees a file, or stops fetching it, once its last holder lets go.
   * @param {FileRef} file
   * @param {Holder} holder
   */
  release(file, holder) {
    const loan = this.#loans.get(file.id);
    if (loan?.holders.delete(holder) && loan.holders.size === 0) this.#free(file.id, loan);
  }

  /**
   * @param {string} id
   * @param {Loan} loan
   */
  #free(id, loan) {
    loan.abort.abort();
    if (loan.url) URL.revokeObjectURL(loan.url);
    this.#loans.delete(id);
  }

  /**
   * @param {FileRef} file
   * @param {Loan} loan
   * @returns {Promise<string>}
   */
  async #load(file, loan) {
    if (this.#fetches < maxFetches) this.#fetches++;
    else await new Promise((/** @type {(value: void) => void} */ resolve) => this.#waiting.push(resolve));
    try {
      const { signal } = loan.abort;
      signal.throwIfAborted();
      loan.bytes = file.size;
      this.#makeRoom();
      const parts = [];
      let size = 0;
      for await (const chunk of chunks(await request(`${sessionPath(this.#session)}/assets/${file.id}`, { signal }))) {
        if ((size += chunk.length) > file.size) throw new Error("it is larger than it was delivered");
        parts.push(chunk);
      }
      signal.throwIfAborted();
      loan.blob = new Blob(parts, { type: file.media_type });
      return (loan.url = URL.createObjectURL(loan.blob));
    } finally {
      const next = this.#waiting.shift();
      // The next fetch may evict this file, so whoever waits for it gets it first.
      if (next) setTimeout(next);
      else this.#fetches--;
    }
  }

  /** Drops the oldest files, those in view last, until the rest fit the budget. One that is playing stays. */
  #makeRoom() {
    const inView = (/** @type {Loan} */ loan) => Number([...loan.holders].some((holder) => holder.inView()));
    const loans = [...this.#loans].sort(([, a], [, b]) => inView(a) - inView(b));
    let total = loans.reduce((sum, [, loan]) => sum + loan.bytes, 0);
    for (const [id, loan] of loans) {
      if (total <= maxHeldBytes) return;
      if (!loan.url || [...loan.holders].some((holder) => holder.playing())) continue;
      this.#free(id, loan);
      total -= loan.bytes;
      for (const holder of loan.holders) holder.evicted();
    }
  }
}
