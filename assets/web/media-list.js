import { call, sessionPath } from "./api.js";
import { describe } from "./dom.js";

/** @import { FileRef, FileCache } from "./file-cache.js" */

/** @typedef {FileRef & {sha256: string, time: string, seq: number, caption?: string, version?: number}} MediaFile only a delivered file has a version */

// Files of one name often come seconds apart.
const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/**
 * All of a session's files, whether or not the transcript shows them. The server is asked for the list only while
 * something watches it, and one request serves all watchers.
 */
export class MediaList {
  /** @type {MediaFile[]} oldest first */
  files = [];
  /** Why the last request failed, if it did. */
  problem = "";
  /** @type {Map<string, MediaFile[]>} a delivered file's versions, by the ID of each */
  #versions = new Map();
  /** @type {Set<() => void>} */
  #watchers = new Set();
  #stale = true;
  #loading = false;
  #closing = new AbortController();

  /**
   * @param {string} session
   * @param {FileCache} cache holds the files' bytes
   */
  constructor(session, cache) {
    this.session = session;
    this.cache = cache;
    /** Aborted when the page leaves the session. */
    this.closed = this.#closing.signal;
  }

  /** @param {() => void} watcher called once the list is known, which may be at once, and whenever it may have changed */
  watch(watcher) {
    this.#watchers.add(watcher);
    if (this.problem) this.#stale = true;
    if (this.#stale || this.#loading) this.#load();
    else watcher();
  }

  /** @param {() => void} watcher */
  unwatch(watcher) {
    this.#watchers.delete(watcher);
  }

  /** Call it when the session may have new files. */
  refresh() {
    this.#stale = true;
    this.#load();
  }

  /**
   * @param {FileRef} file
   * @returns {MediaFile[]} the deliveries of the file's name, oldest first; none if the file was not delivered
   */
  versionsOf(file) {
    return this.#versions.get(file.id) ?? [];
  }

  close() {
    this.#closing.abort();
    this.#watchers.clear();
  }

  async #load() {
    if (this.#loading) return;
    this.#loading = true;
    await Promise.resolve(); // lets the rest of a snapshot ask too
    while (this.#stale && this.#watchers.size) {
      this.#stale = false;
      try {
        this.#store((await call(`${sessionPath(this.session)}/media`)) ?? []);
        this.problem = "";
      } catch (error) {
        this.problem = describe(error);
      }
      for (const watcher of this.#watchers) watcher();
    }
    this.#loading = false;
  }

  /** @param {MediaFile[]} files */
  #store(files) {
    /** @type {Map<string, MediaFile[]>} */
    const byName = new Map();
    this.files = files;
    for (const file of files.filter(({ version }) => version)) {
      const versions = byName.get(file.name) ?? [];
      versions.push(file);
      byName.set(file.name, versions);
      this.#versions.set(file.id, versions);
    }
  }
}

/**
 * @param {MediaFile} file
 * @returns {string}
 */
export function timeOf({ time }) {
  return dateAndTime.format(new Date(time));
}

/**
 * @param {FileRef} file
 * @returns {boolean} whether the file is a document that is made of lines of text
 */
export function isText({ media_type: type }) {
  return type.startsWith("text/") || type === "application/json";
}
