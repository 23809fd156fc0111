import { byID, element, pause, randomID } from "../web/dom.js";
import { bubble } from "./bubble.js";
import { identity, explainError, post, statusOf } from "./requests.js";
import { load, save } from "./kept.js";

/** @import { Frame } from "./stream.js" */
/** @typedef {{reason: string, retryable: boolean}} Failure retryable means that the same text may get through later */
/** @typedef {{key: string, text: string, node: HTMLElement, sent?: boolean, failure?: Failure}} Message */

/** How long the stream may take to echo a message that the server has accepted. */
const echoMilliseconds = 5000;

/**
 * Holds the visitor's messages from when they are sent until the stream echoes them. Each message keeps its retry
 * key, even across a reload, so that sending it again never starts a second turn.
 */
export class Outbox {
  #page;
  /** @type {Map<string, Message>} by retry key */
  #messages = new Map();
  /** Messages go one at a time, and so arrive in order. */
  #queue = Promise.resolve();

  /**
   * @param {object} page
   * @param {() => void} page.stalled called when the stream has not echoed an accepted message in time
   * @param {(text: string) => void} page.edit
   * @param {(error: unknown) => void} page.refused
   */
  constructor(page) {
    this.#page = page;
    for (const { key, text, failure } of load("outbox") ?? []) {
      this.#fail(this.#add(key, text), failure?.retryable === false ? failure : { reason: "This may not have been sent.", retryable: true });
    }
  }

  /** @param {string} text */
  send(text) {
    this.#submit(this.#add(randomID(), text));
  }

  /** @param {() => Promise<void>} task runs after the messages so far, and before any later one; it must not reject */
  enqueue(task) {
    this.#queue = this.#queue.then(task);
  }

  /** @param {Frame} frame */
  acknowledge({ data }) {
    this.#remove(data.client_message_id);
  }

  /** @param {Frame[]} backlog an accepted message that is not in it belongs to another conversation, and is dropped */
  restart(backlog) {
    for (const frame of backlog) this.acknowledge(frame);
    for (const { key, sent } of this.#messages.values()) if (sent) this.#remove(key);
  }

  /** Empties the outbox, and returns to the composer the messages that the server has not accepted. */
  returnToComposer() {
    for (const { key, text, sent } of [...this.#messages.values()].reverse()) {
      this.#remove(key);
      if (!sent) this.#page.edit(text);
    }
  }

  /** Returns to the composer the messages that failed. Those that still wait their turn stay. */
  returnFailedToComposer() {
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
    save("outbox", [...this.#messages.values()].map(({ key, text, failure }) => ({ key, text, failure })));
  }

  /** @param {Message} message */
  #submit(message) {
    message.failure = undefined;
    showStatus(message, false, "Sending…");
    this.enqueue(() => this.#post(message));
  }

  /** @param {Message} message */
  async #post(message) {
    const { key, text } = message;
    if (!this.#messages.has(key)) return;
    try {
      await post("messages", { identity, text, client_message_id: key });
      message.sent = true;
      showStatus(message, false, "Sent");
      pause(echoMilliseconds).then(() => this.#messages.has(key) && this.#page.stalled());
    } catch (error) {
      this.#fail(message, { reason: `Not sent. ${explainError(error)}`, retryable: ![400, 413, 422].includes(statusOf(error)) });
      this.#page.refused(error);
    }
  }

  /**
   * @param {Message} message
   * @param {Failure} failure
   */
  #fail(message, { reason, retryable }) {
    message.failure = { reason, retryable };
    this.#save();
    const button = (/** @type {string} */ label, /** @type {() => void} */ onclick) => element("button", { className: "link", onclick }, label);
    const retry = button("Try again", () => this.#submit(message));
    const edit = button("Edit", () => {
      this.#remove(message.key);
      this.#page.edit(message.text);
    });
    showStatus(message, true, element("span", { role: "alert" }, reason), retryable ? retry : "", edit);
  }
}

/**
 * @param {Message} message
 * @param {boolean} failed
 * @param {...(Node | string)} details
 */
function showStatus({ node }, failed, ...details) {
  if (node.contains(document.activeElement)) byID("text").focus();
  node.classList.toggle("failed", failed);
  node.lastElementChild?.replaceChildren(...details);
}
