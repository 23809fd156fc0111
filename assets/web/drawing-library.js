import { call, request } from "./api.js";
import { sandboxedFrame } from "./frame.js";
import { dataURL, inertSVG } from "./frame-svg.js";

/**
 * What a library is asked to draw.
 * @typedef {{source: string, display: boolean, dark: boolean, palette: Record<string, string>, fontSize: number}} Job
 */

/**
 * A drawing's image, with its size in pixels. depth is how far it reaches below the line of text.
 * @typedef {{url: string, width: number, height: number, depth: number, title: string}} Picture
 */

/** @typedef {{name: string, version: string, size: number, may_fetch: boolean, fetched: boolean}} Status */

const timeoutSeconds = 60;
const maxPixels = 20_000;
const maxMessageLength = 600;
/** How many characters of image URLs one library keeps for reuse. */
const maxKeptLength = 16 * 1024 ** 2;

/**
 * A library that runs in one hidden, sandboxed frame, and draws one job at a time. Only images and plain text come
 * back from the frame, never markup.
 */
export class Library {
  #name;
  #driver;
  /** @type {Status | undefined} */
  status;
  /** @type {Promise<Record<string, string> | undefined> | undefined} the library's files in base64, if it was fetched */
  #files;
  /** @type {HTMLIFrameElement | undefined} */
  #frame;
  /** @type {(message: any) => void} */
  #onMessage = () => {};
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  /** @type {Map<string, Picture | string>} by job, oldest first */
  #outcomes = new Map();
  #keptLength = 0;

  /**
   * @param {string} name
   * @param {string} driver the script that runs the library in the frame
   */
  constructor(name, driver) {
    this.#name = name;
    this.#driver = driver;
  }

  /**
   * Asks the server for the library, once. This fetches nothing from outside.
   * @returns {Promise<Record<string, string> | undefined>}
   */
  load() {
    return (this.#files ??= call(`api/libraries/${this.#name}`).then(
      ({ files, ...status }) => {
        this.status = { ...status, fetched: Boolean(files) };
        return files;
      },
      (error) => {
        this.#files = undefined;
        throw error;
      },
    ));
  }

  /** Has the server fetch the library. Only the user's click may lead here. */
  async fetch() {
    await call(`api/libraries/${this.#name}`, {});
    this.#files = undefined;
    await this.load();
  }

  /**
   * @param {Job} job
   * @returns {Picture | string | undefined} the outcome, if the job has been done before
   */
  drawn(job) {
    return this.#outcomes.get(JSON.stringify(job));
  }

  /**
   * @param {Job} job
   * @returns {Promise<Picture | string | undefined>} a picture, the reason for none, or nothing if the library is missing
   */
  async draw(job) {
    const files = await this.load();
    if (!files) return undefined;
    const outcome = this.#queue.then(async () => this.drawn(job) ?? this.#keep(job, await this.#run(job, files)));
    this.#queue = outcome.catch(() => {});
    return outcome;
  }

  /**
   * @param {Job} job
   * @param {Record<string, string>} files
   * @returns {Promise<Picture | string>}
   */
  async #run(job, files) {
    if (!this.#frame) await this.#start(files);
    this.#frame?.contentWindow?.postMessage({ job }, "*");
    return toPicture(await this.#nextMessage());
  }

  /** @param {Record<string, string>} files */
  async #start(files) {
    const scripts = await Promise.all(["drawing-frame.js", this.#driver].map(async (name) => (await request(name)).text()));
    // The two modules become one, since the frame can import nothing.
    const html = `<!doctype html><body><script type="module">${scripts.join("\n").replace(/^import .*$/gm, "")}</script>`;
    const frame = sandboxedFrame({ html, title: this.#name, onMessage: (message) => frame === this.#frame && this.#onMessage(message) });
    this.#frame = Object.assign(frame, { className: "drawing-frame", inert: true, ariaHidden: "true" });
    document.body.append(frame);
    await this.#nextMessage();
    frame.contentWindow?.postMessage({ files }, "*");
  }

  /** @returns {Promise<any>} it rejects, and ends the frame, if the frame stays silent */
  #nextMessage() {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        this.#frame?.remove();
        this.#frame = undefined;
        reject(new Error(`This was not drawn within ${timeoutSeconds} seconds.`));
      }, timeoutSeconds * 1000);
      this.#onMessage = (message) => {
        clearTimeout(timer);
        resolve(message);
      };
    });
  }

  /**
   * @param {Job} job
   * @param {Picture | string} outcome
   */
  #keep(job, outcome) {
    const lengthOf = (/** @type {Picture | string} */ kept) => (typeof kept === "string" ? kept : kept.url).length;
    this.#keptLength += lengthOf(outcome);
    for (const [key, oldest] of this.#outcomes) {
      if (this.#keptLength <= maxKeptLength) break;
      this.#outcomes.delete(key);
      this.#keptLength -= lengthOf(oldest);
    }
    this.#outcomes.set(JSON.stringify(job), outcome);
    return outcome;
  }
}

/**
 * Checks a frame's answer.
 * @param {any} answer untrusted
 * @returns {Promise<Picture | string>}
 */
async function toPicture(answer) {
  const { error, png, svg, width, height, depth = 0, title } = answer ?? {};
  if (typeof error === "string") return error.slice(0, maxMessageLength);
  if (![width, height, depth].every((n) => Number.isFinite(n) && Math.abs(n) <= maxPixels)) return "This is too large to draw.";
  let url;
  if (typeof png === "string" && png.startsWith("data:image/png;base64,")) url = png;
  else if (typeof svg === "string") url = await dataURL(await inertSVG(new Blob([svg], { type: "image/svg+xml" })));
  else return "This could not be drawn.";
  return { url, width, height, depth, title: typeof title === "string" ? title.slice(0, maxMessageLength) : "" };
}
