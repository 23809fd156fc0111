import { request, sessionPath } from "./api.js";
import { chunks } from "./response.js";

/** @typedef {{id: string, name: string, media_type: string, size: number}} FileRef */

/**
 * A user of a cached file, such as a Figure.
 * @typedef {object} Holder
 * @property {() => boolean} inView
 * @property {() => boolean} playing
 * @property {() => void} evicted called when its URL has been revoked
 */

/**
 * @typedef {object} CachedFile
 * @property {Set<Holder>} holders
 * @property {AbortController} abort
 * @property {number} bytes the size that counts against maxHeldBytes; zero until its fetch starts
 * @property {Promise<string>} [loaded]
 * @property {string} [url]
 * @property {Blob} [blob]
 */

const maxFetches = 2;
const maxHeldBytes = 60 * 1024 ** 2;
const svg = "image/svg+xml";

/**
 * An object URL has the page's origin, so it must never have a type that can hold a script.
 * @param {Blob} bytes of a type that a browser only saves
 * @param {string} type the file's media type
 * @returns {Promise<Blob>} what to make an object URL of
 */
async function harmless(bytes, type) {
  if (type === svg) return (await import("./frame-svg.js")).inertSVG(bytes).catch(() => bytes);
  return /^(image\/|audio\/|video\/|application\/pdf$)/.test(type) ? new Blob([bytes], { type }) : bytes;
}

/**
 * Fetches one session's files into object URLs, within maxFetches and maxHeldBytes.
 * A file that is shown in several places is held once.
 */
export class FileCache {
  #fetches = 0;
  /** @type {(() => void)[]} */
  #waiting = [];
  /** @type {Map<string, CachedFile>} by file, oldest first */
  #files = new Map();

  /** @param {string} session */
  constructor(session) {
    this.session = session;
  }

  /**
   * @param {FileRef} file
   * @param {Holder} holder must release the file, even if it fails to load
   * @returns {Promise<string>} an object URL, which runs nothing even if the user opens it in a tab
   */
  acquire(file, holder) {
    const cached = this.#files.get(file.id) ?? { holders: new Set(), abort: new AbortController(), bytes: 0 };
    this.#files.set(file.id, cached);
    cached.holders.add(holder);
    return (cached.loaded ??= this.#load(file, cached));
  }

  /**
   * @param {FileRef} file a file that has been acquired
   * @returns {Blob | undefined} its bytes as they were delivered. Its type is one that a browser only saves.
   */
  original(file) {
    return this.#files.get(file.id)?.blob;
  }

  /**
   * Decodes an image to check it. An img element reports a bad header, but shows bad pixel data as a blank.
   * @param {FileRef} file an image that has been acquired
   * @returns {Promise<boolean>} whether its pixels are damaged
   */
  async damaged(file) {
    if (file.media_type === svg) return false; // An img element reports this one.
    const blob = this.original(file);
    try {
      if (blob) (await createImageBitmap(blob, { resizeWidth: 1, resizeHeight: 1, resizeQuality: "pixelated" })).close();
      return false;
    } catch {
      return true;
    }
  }

  /**
   * Frees a file, or stops fetching it, once its last holder has released it.
   * @param {FileRef} file
   * @param {Holder} holder
   */
  release(file, holder) {
    const cached = this.#files.get(file.id);
    if (cached?.holders.delete(holder) && cached.holders.size === 0) this.#free(file.id, cached);
  }

  /**
   * @param {string} id
   * @param {CachedFile} cached
   */
  #free(id, cached) {
    cached.abort.abort();
    if (cached.url) URL.revokeObjectURL(cached.url);
    this.#files.delete(id);
  }

  /**
   * @param {FileRef} file
   * @param {CachedFile} cached
   * @returns {Promise<string>}
   */
  async #load(file, cached) {
    if (this.#fetches < maxFetches) this.#fetches++;
    else await new Promise((/** @type {(value: void) => void} */ resolve) => this.#waiting.push(resolve));
    try {
      const { signal } = cached.abort;
      signal.throwIfAborted();
      cached.bytes = file.size;
      this.#makeRoom();
      const parts = [];
      let size = 0;
      for await (const chunk of chunks(await request(`${sessionPath(this.session)}/assets/${file.id}`, { signal }))) {
        size += chunk.length;
        if (size > file.size) throw new Error("it is larger than it was delivered");
        parts.push(chunk);
      }
      cached.blob = new Blob(parts, { type: "application/octet-stream" });
      const shown = await harmless(cached.blob, file.media_type);
      signal.throwIfAborted();
      return (cached.url = URL.createObjectURL(shown));
    } finally {
      const next = this.#waiting.shift();
      // The next fetch may evict this file, so start it only after this file's holders have got the URL.
      if (next) setTimeout(next);
      else this.#fetches--;
    }
  }

  /** Evicts files until the rest fit in maxHeldBytes: oldest first, those in view last, and never one that is playing. */
  #makeRoom() {
    const inView = (/** @type {CachedFile} */ cached) => Number([...cached.holders].some((holder) => holder.inView()));
    const files = [...this.#files].sort(([, a], [, b]) => inView(a) - inView(b));
    let total = files.reduce((sum, [, cached]) => sum + cached.bytes, 0);
    for (const [id, cached] of files) {
      if (total <= maxHeldBytes) return;
      if (!cached.url || [...cached.holders].some((holder) => holder.playing())) continue;
      this.#free(id, cached);
      total -= cached.bytes;
      for (const holder of cached.holders) holder.evicted();
    }
  }
}
