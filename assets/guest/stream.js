import { pause } from "../web/dom.js";
import { frames } from "../web/response.js";
import { identity, request, statusOf } from "./requests.js";

/** @typedef {{event: string, data: any}} Frame */

const firstRetryMilliseconds = 500;
const lastRetryMilliseconds = 15_000;
/** A stream that has lasted this long was healthy, and the next retry is prompt again. */
const healthyMilliseconds = 5000;

/**
 * Follows the conversation's event stream. A visitor may have only a few streams, so a hidden tab closes its
 * stream as soon as another tab of the chat becomes visible.
 */
export class Stream {
  #listener;
  #abort = new AbortController();
  #tabs = new BroadcastChannel(`chat ${identity}`);

  /**
   * @param {object} listener
   * @param {(frames: Frame[]) => void} listener.backlog called with the whole transcript after each connection
   * @param {(frame: Frame) => void} listener.frame
   * @param {(error: unknown, failures: number) => void} listener.lost
   */
  constructor(listener) {
    this.#listener = listener;
    this.#tabs.onmessage = ({ data }) => {
      if (document.hidden) this.#abort.abort();
      else if (data === "moved") this.reconnect();
    };
    // A phone that has slept may hold a stream that is dead and does not say so.
    const wake = () => {
      if (document.hidden) return;
      this.#tabs.postMessage("shown");
      this.reconnect();
    };
    document.addEventListener("visibilitychange", wake);
    addEventListener("online", wake);
    wake();
  }

  /** Reconnects this tab and the others, after the cookie has come to stand for another conversation. */
  moved() {
    this.#tabs.postMessage("moved");
    this.reconnect();
  }

  async reconnect() {
    this.#abort.abort();
    const { signal } = (this.#abort = new AbortController());
    for (let failures = 0; !signal.aborted; failures++) {
      const began = performance.now();
      const error = await this.#read(signal).catch((/** @type {unknown} */ error) => error);
      if (signal.aborted) return;
      if (performance.now() - began > healthyMilliseconds) failures = 0;
      this.#listener.lost(error, failures);
      if (statusOf(error) === 401) return;
      await pause(Math.min(firstRetryMilliseconds * 2 ** failures, lastRetryMilliseconds) * (0.5 + Math.random() / 2));
    }
  }

  /** @param {AbortSignal} signal */
  async #read(signal) {
    /** @type {Frame[] | undefined} */
    let backlog = [];
    for await (const frame of frames(await request(`stream?identity=${encodeURIComponent(identity)}`, { signal }))) {
      if (signal.aborted) return;
      if (!backlog) this.#listener.frame(frame);
      else if (frame.event !== "chat.backlog_done") backlog.push(frame);
      else {
        this.#listener.backlog(backlog);
        backlog = undefined;
      }
    }
  }
}
