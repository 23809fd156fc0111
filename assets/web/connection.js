import { call, request, sessionPath } from "./api.js";
import { pause } from "./dom.js";
import { frames, Refusal } from "./response.js";

/** @import { Run } from "./status.js" */

const retryMilliseconds = 1000;
const pollMilliseconds = 2500;

/**
 * @typedef {object} Listener
 * @property {(event: string, data: any, record: number) => void} frame
 * @property {(run: Run) => void} polled how the session is doing, while the tab is hidden
 * @property {() => Promise<void>} tick called every few seconds
 * @property {(error?: unknown) => void} lost called with no error when the stream just ends
 */

let current = new AbortController();

/**
 * Follows a session, and stops following the previous one. A browser allows only six connections
 * to an origin, so a hidden tab has no stream, and polls instead.
 * @param {string} session "" follows nothing, and only ticks
 * @param {Listener} listener
 */
export function connect(session, listener) {
  current.abort();
  const { signal } = (current = new AbortController());
  const path = sessionPath(session);
  document.addEventListener("visibilitychange", () => connect(session, listener), { signal });

  /**
   * @param {number} milliseconds between attempts
   * @param {() => Promise<void>} attempt
   * @param {boolean} quiet whether another loop reports a failure
   */
  const repeat = async (milliseconds, attempt, quiet = false) => {
    while (!signal.aborted) {
      try {
        await attempt();
      } catch (error) {
        if (signal.aborted) return;
        const expired = error instanceof Refusal && error.status === 401;
        if (expired) current.abort();
        if (expired || !quiet) listener.lost(error);
      }
      await pause(milliseconds);
    }
  };

  const stream = async () => {
    for await (const { event, data, id } of frames(await request(`${path}/events?view=entries&tail=60`, { signal }))) {
      if (signal.aborted) return;
      listener.frame(event, data, id);
    }
    if (!signal.aborted) listener.lost();
  };
  const poll = async () => {
    const run = await call(`${path}/status`);
    if (!signal.aborted) listener.polled(run);
  };

  repeat(session || document.hidden ? pollMilliseconds : retryMilliseconds, listener.tick, session !== "");
  if (session) repeat(document.hidden ? pollMilliseconds : retryMilliseconds, document.hidden ? poll : stream);
}
