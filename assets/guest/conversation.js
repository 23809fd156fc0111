import { byID, pause } from "../web/dom.js";
import { QuestionCard } from "./question-card.js";
import { bubble, timestamp } from "./bubble.js";
import { now } from "./requests.js";
import { expectAnswer } from "./composer.js";

/** @import { Frame } from "./stream.js" */

const list = byID("entries");
/** How long the typing indicator stays. Every turn ends with a reply or an apology, but that may be lost or delayed. */
const replyTimeoutMilliseconds = 3 * 60_000;

/** Shows the frames that the server has recorded, the typing indicator, and the reminder of an open question. */
export class Conversation {
  #refused;
  /** @type {Map<string, HTMLElement>} by keyOf */
  #shown = new Map();
  /** @type {Map<string, QuestionCard>} by interaction */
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
    // Keep a screen reader from reading out the whole history.
    if (this.#shown.size === 0) list.ariaLive = "off";
    pause(100).then(() => (list.ariaLive = "polite"));
    this.#unanswered = false;
    for (const frame of backlog) this.#apply(frame);
    byID("empty").hidden = false;
    this.#update();
  }

  /** @param {Frame} frame */
  add(frame) {
    this.#apply(frame);
    this.#update();
  }

  isEmpty() {
    return this.#shown.size === 0;
  }

  /** @param {Frame} frame */
  #apply(frame) {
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
    if (event === "chat.message") return bubble(data.direction, data.text, timestamp(data.ts));
    if (event !== "chat.question") return undefined;
    const card = new QuestionCard(data, { changed: () => this.#update(), refused: this.#refused });
    this.#questions.set(data.interaction_id, card);
    return card.element;
  }

  /** @returns {QuestionCard[]} oldest first */
  #open() {
    return [...this.#questions.values()].filter(({ state }) => state === "open");
  }

  #update() {
    for (const card of this.#questions.values()) card.expire();
    const open = this.#open().at(-1);
    expectAnswer(this.#open().some(({ takesText }) => takesText));
    byID("typing").hidden = Boolean(open) || !this.#unanswered || now() - this.#lastTime > replyTimeoutMilliseconds;
    byID("reminder").hidden = !open || open.element === list.lastElementChild;
  }
}

/**
 * Identifies a frame. The key includes the time, since an ID alone may recur in another conversation.
 * @param {Frame} frame
 */
function keyOf({ event, data }) {
  return `${event} ${data.id} ${data.ts}`;
}
