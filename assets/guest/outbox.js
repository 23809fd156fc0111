import { byID, element, pause, randomID } from "../web/dom.js";
import { bubble } from "./bubble.js";
import { identity, plainly, post, statusOf } from "./doors.js";
import { keep, recall } from "./kept.js";

/** @import { Frame } from "./stream.js" */
/** @typedef {{reason: string, passing: boolean}} Failure passing says that the same text may get through later */
/** @typedef {{key: string, text: string, node: HTMLElement, sent?: boolean, failure?: Failure}} Message */

/** How long the stream may take to bring back a message that the server has taken. */
const echoMilliseconds = 5000;

/**
 * The visitor's messages, from Enter until the stream brings them back. Each keeps
 * its retry key, through a reload too, so that sending it again never makes a second turn.
 */
export class Outbox {
  #page;
  /** @type {Map<string, Message>} by retry key */
  #messages = new Map();
  /** Messages go one at a time, and so arrive in order. */
  #queue = Promise.resolve();

  /**
   * @param {object} page
   * @param {() => void} page.stalled the stream is not bringing what it should
   * @param {(text: string) => void} page.edit
   * @param {(error: unknown) => void} page.refused
   */
  constructor(page) {
    this.#page = page;
    for (const { key, text, failure } of recall("outbox") ?? []) {
      this.#fail(this.#add(key, text), failure?.passing === false ? failure : { reason: "This may not have been sent.", passing: true });
    }
  }

  /** @param {string} text */
  send(text) {
    this.#try(this.#add(randomID(), text));
  }

  /** @param {() => Promise<void>} task runs after the messages so far, and before any later one; it must not reject */
  enqueue(task) {
    this.#queue = this.#queue.then(task);
  }

  /** @param {Frame} frame */
  retire({ data }) {
    this.#remove(data.client_message_id);
  }

  /** @param {Frame[]} backlog what it lacks of the messages that were taken belongs to another conversation */
  restart(backlog) {
    for (const frame of backlog) this.retire(frame);
    for (const { key, sent } of this.#messages.values()) if (sent) this.#remove(key);
  }

  /** Empties the outbox, and returns to the composer what the server has not taken. */
  giveBack() {
    for (const { key, text, sent } of [...this.#messages.values()].reverse()) {
      this.#remove(key);
      if (!sent) this.#page.edit(text);
    }
  }

  /** Returns to the composer the messages that failed. Those that still wait their turn stay. */
  giveBackFailed() {
    for (const { key, text, failure } of [...this.#messages.values()].reverse()) {
      if (!failure) continue;
      this.#remove(key);
      this.#page.edit(text);
    }
  }

  /**
   * @param {string} key
   * @param {string} text
   * @returns {Message}
   */
  #add(key, text) {
    const message = { key, text, node: byID("outbox").appendChild(bubble("in", text)) };
    this.#messages.set(key, message);
    this.#save();
    return message;
  }

  /** @param {string} key */
  #remove(key) {
    this.#messages.get(key)?.node.remove();
    if (this.#messages.delete(key)) this.#save();
  }

  #save() {
    keep("outbox", [...this.#messages.values()].map(({ key, text, failure }) => ({ key, text, failure })));
  }

  /** @param {Message} message */
  #try(message) {
    message.failure = undefined;
    mark(message, false, "Sending…");
    this.enqueue(() => this.#post(message));
  }

  /** @param {Message} message */
  async #post(message) {
    const { key, text } = message;
    if (!this.#messages.has(key)) return;
    try {
      await post("messages", { identity, text, client_message_id: key });
      message.sent = true;
      mark(message, false, "Sent");
      pause(echoMilliseconds).then(() => this.#messages.has(key) && this.#page.stalled());
    } catch (error) {
      this.#fail(message, { reason: `Not sent. ${plainly(error)}`, passing: ![400, 413, 422].includes(statusOf(error)) });
      this.#page.refused(error);
    }
  }

  /**
   * @param {Message} message
   * @param {Failure} failure
   */
  #fail(message, { reason, passing }) {
    message.failure = { reason, passing };
    this.#save();
    const button = (/** @type {string} */ label, /** @type {() => void} */ onclick) => element("button", { className: "link", onclick }, label);
    const retry = button("Try again", () => this.#try(message));
    const edit = button("Edit", () => {
      this.#remove(message.key);
      this.#page.edit(message.text);
    });
    mark(message, true, element("span", { role: "alert" }, reason), passing ? retry : "", edit);
  }
}

/**
 * @param {Message} message
 * @param {boolean} failed
 * @param {...(Node | string)} facts
 */
function mark({ node }, failed, ...facts) {
  if (node.contains(document.activeElement)) byID("text").focus();
  node.classList.toggle("failed", failed);
  node.lastElementChild?.replaceChildren(...facts);
}
