import { byID, pause } from "../web/dom.js";
import { Asked } from "./asked.js";
import { bubble, stamp } from "./bubble.js";
import { now } from "./doors.js";
import { expectAnswer } from "./writing.js";

/** @import { Frame } from "./stream.js" */

const list = byID("entries");
/** Every turn ends with a reply or an apology, but one may be lost or held up, so the page stops expecting it. */
const dueMilliseconds = 3 * 60_000;

/** What the server has recorded, and what follows from it: a reply that is due, a question that waits. */
export class Conversation {
  #refused;
  /** @type {Map<string, HTMLElement>} by keyOf */
  #shown = new Map();
  /** @type {Map<string, Asked>} by interaction */
  #questions = new Map();
  /** Whether the last message is the visitor's. */
  #unanswered = false;
  #lastTime = 0;

  /** @param {(error: unknown) => void} refused */
  constructor(refused) {
    this.#refused = refused;
    byID("reminder").onclick = () => this.#open().at(-1)?.element.focus();
    setInterval(() => this.#update(), 1000);
  }

  /**
   * Shows exactly these frames. What is already shown stays untouched, so a
   * reconnect neither repeats a message nor empties a form.
   * @param {Frame[]} backlog
   */
  restart(backlog) {
    const keys = new Set(backlog.map(keyOf));
    for (const [key, node] of this.#shown) {
      if (keys.has(key)) continue;
      node.remove();
      this.#shown.delete(key);
    }
    for (const [id, { element }] of this.#questions) if (!element.isConnected) this.#questions.delete(id);
    // A screen reader is told what is new, and not a whole history.
    if (this.#shown.size === 0) list.ariaLive = "off";
    pause(100).then(() => (list.ariaLive = "polite"));
    this.#unanswered = false;
    for (const frame of backlog) this.#take(frame);
    byID("empty").hidden = false;
    this.#update();
  }

  /** @param {Frame} frame */
  add(frame) {
    this.#take(frame);
    this.#update();
  }

  isEmpty() {
    return this.#shown.size === 0;
  }

  /** @param {Frame} frame */
  #take(frame) {
    const { event, data } = frame;
    this.#lastTime = Date.parse(data.ts);
    if (event === "chat.message") this.#unanswered = data.direction === "in";
    if (event === "chat.answered") this.#questions.get(data.interaction_id)?.answered(data.answer);
    if (event === "chat.closed") this.#questions.get(data.interaction_id)?.close();
    const node = this.#shown.has(keyOf(frame)) ? undefined : this.#draw(frame);
    if (node) this.#shown.set(keyOf(frame), list.appendChild(node));
  }

  /**
   * @param {Frame} frame
   * @returns {HTMLElement | undefined}
   */
  #draw({ event, data }) {
    if (event === "chat.message") return bubble(data.direction, data.text, stamp(data.ts));
    if (event !== "chat.question") return undefined;
    const asked = new Asked(data, { changed: () => this.#update(), refused: this.#refused });
    this.#questions.set(data.interaction_id, asked);
    return asked.element;
  }

  /** @returns {Asked[]} oldest first */
  #open() {
    return [...this.#questions.values()].filter(({ state }) => state === "open");
  }

  #update() {
    for (const asked of this.#questions.values()) asked.expire();
    const open = this.#open().at(-1);
    expectAnswer(this.#open().some(({ takesText }) => takesText));
    byID("typing").hidden = Boolean(open) || !this.#unanswered || now() - this.#lastTime > dueMilliseconds;
    byID("reminder").hidden = !open || open.element === list.lastElementChild;
  }
}

/**
 * An ID alone may recur in another conversation.
 * @param {Frame} frame
 */
function keyOf({ event, data }) {
  return `${event} ${data.id} ${data.ts}`;
}
