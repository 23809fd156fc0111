import { call, remove, sessionPath } from "./api.js";
import { describe, randomID } from "./dom.js";
import { describeBox, markedImage, messageText } from "./mark-message.js";
import { load, save } from "./mark-storage.js";

/** @import { Picture } from "./mark-picture.js" */
/** @import { Box } from "./mark-storage.js" */

/** How often the page asks whether an unconfirmed message has arrived. */
const lookUpMilliseconds = 2000;

/** @type {Map<string, Marks>} by key, so that a dialog that is opened again sees the send that is under way */
const opened = new Map();

addEventListener("storage", ({ key }) => opened.get(key ?? "")?.reload());

/**
 * The unsent boxes of one image, which become one message. It dispatches "change" for anything but an edit by the
 * user, and "sent" once the server has the message.
 */
export class Marks extends EventTarget {
  /** @type {Box[]} */
  boxes = [];
  sending = false;
  problem = "";
  #key;
  #path;
  #name;
  #picture;
  #retryKey = randomID();
  #unconfirmed = false;
  /** @type {number | undefined} */
  #lookUpTimer;

  /**
   * @param {string} key in the storage
   * @param {string} session
   * @param {string} name
   * @param {Picture} picture
   */
  static open(key, session, name, picture) {
    const marks = opened.get(key) ?? new Marks(key, session, name, picture);
    opened.set(key, marks);
    return marks;
  }

  /**
   * @param {string} key
   * @param {string} session
   * @param {string} name
   * @param {Picture} picture
   */
  constructor(key, session, name, picture) {
    super();
    this.#key = key;
    this.#path = sessionPath(session);
    this.#name = name;
    this.#picture = picture;
    this.reload();
  }

  /** Takes in what is stored, which another tab may have changed. */
  reload() {
    const stored = load(this.#key) ?? { boxes: [], retryKey: randomID(), unconfirmed: false };
    // Another tab has seen the message arrive.
    if (stored.retryKey !== this.#retryKey) this.sending = false;
    ({ boxes: this.boxes, retryKey: this.#retryKey, unconfirmed: this.#unconfirmed } = stored);
    this.dispatchEvent(new Event("change"));
    if (this.#unconfirmed) this.#watch();
  }

  /** Lets go of the image, unless a message is on its way. Call it when the dialog closes. */
  release() {
    if (!this.sending && !this.#unconfirmed && !this.problem) opened.delete(this.#key);
  }

  /** Stores the boxes. Call it after changing them. */
  save() {
    try {
      save(this.#key, { boxes: this.boxes, retryKey: this.#retryKey, unconfirmed: this.#unconfirmed });
    } catch {
      this.problem = "The browser's storage is full, so a reload would lose these notes. They can still be sent.";
      this.dispatchEvent(new Event("change"));
    }
  }

  /** Sends the boxes. After a failure they stay, and problem says why. */
  async send() {
    if (this.sending || this.boxes.length === 0) return;
    const [retryKey, boxes] = [this.#retryKey, structuredClone(this.boxes)];
    this.#setStatus(true, "");
    let upload = "";
    try {
      const image = await markedImage(this.#picture, this.#name, boxes);
      upload = (await call(`${this.#path}/uploads?name=${encodeURIComponent(image.name)}`, image)).id;
      const text = messageText(this.#picture, this.#name, boxes);
      this.#unconfirmed = true;
      this.save();
      this.#lookUpLater();
      await call(`${this.#path}/messages`, { text, uploads: [upload], client_message_id: retryKey });
      this.#removeSent(retryKey, text);
    } catch (error) {
      await this.#lookUp().catch(() => {});
      // An upload that cannot be deleted now expires by itself.
      if (upload) remove(`${this.#path}/uploads/${upload}`).catch(() => {});
      if (retryKey !== this.#retryKey) return;
      this.#setStatus(false, describe(error));
      this.#announce(`Sending your notes on ${this.#name} failed: ${this.problem}`, "");
    }
  }

  /** Asks whether the message has arrived, until the server has said. */
  async #watch() {
    try {
      await this.#lookUp();
      if (this.sending) return this.#lookUpLater();
      if (!this.#unconfirmed) return;
      this.#unconfirmed = false;
      this.save();
    } catch {
      this.#lookUpLater();
    }
  }

  #lookUpLater() {
    clearTimeout(this.#lookUpTimer);
    this.#lookUpTimer = setTimeout(() => this.#unconfirmed && this.#watch(), lookUpMilliseconds);
  }

  async #lookUp() {
    const retryKey = this.#retryKey;
    const message = await call(`${this.#path}/messages/${retryKey}`);
    if (message) this.#removeSent(retryKey, message.text);
  }

  /**
   * Removes the boxes that a message has. A box that has been changed or drawn since stays.
   * @param {string} retryKey
   * @param {string} text
   */
  #removeSent(retryKey, text) {
    if (retryKey !== this.#retryKey) return;
    this.#retryKey = randomID();
    this.#unconfirmed = false;
    this.boxes = this.boxes.filter((box) => !text.includes(`. ${describeBox(this.#picture, box)}\n\n`));
    this.save();
    this.#setStatus(false, "");
    this.dispatchEvent(new Event("sent"));
    this.#announce("", `Sent your notes on ${this.#name}.`);
  }

  /**
   * Tells the composer how a send ended, since the dialog may have been closed.
   * @param {string} problem
   * @param {string} note
   */
  #announce(problem, note) {
    dispatchEvent(new CustomEvent("pointed", { detail: { problem, note } }));
  }

  /**
   * @param {boolean} sending
   * @param {string} problem
   */
  #setStatus(sending, problem) {
    this.sending = sending;
    this.problem = problem;
    this.dispatchEvent(new Event("change"));
  }
}
