import { call, remove, sessionPath } from "./api.js";
import { randomID } from "./dom.js";

/** @import { FileRef } from "./library.js" */

/**
 * A file of a draft. It has no ID while it uploads, and no preview after a reload.
 * @typedef {Omit<FileRef, "id"> & {id?: string, preview?: string, uploaded?: Promise<unknown>}} Attachment
 */

/** A session's unsent message. It is kept in this tab's storage, and so survives a reload. */
export class Draft {
  text = "";
  /** @type {Attachment[]} */
  attachments = [];
  /** The last attempt to send. Trying the same content again under its ID makes one turn. */
  #attempt = { id: "", content: "" };

  /** @param {string} session "" until there is one */
  constructor(session) {
    this.session = session;
    const saved = JSON.parse(sessionStorage.getItem(`draft ${session}`) ?? "null");
    if (saved) ({ text: this.text, attachments: this.attachments, attempt: this.#attempt } = saved);
  }

  get empty() {
    return this.text.trim() === "" && this.attachments.length === 0;
  }

  /** @param {string} text */
  write(text) {
    this.text = text;
    this.#save();
  }

  /** @param {string} session */
  moveTo(session) {
    sessionStorage.removeItem(`draft ${this.session}`);
    this.session = session;
    this.#save();
  }

  /**
   * Lists the file at once, and drops it again if the server refuses it.
   * @param {File} file
   * @returns {Promise<unknown>}
   */
  attach(file) {
    /** @type {Attachment} */
    const attachment = { name: file.name || "pasted", media_type: file.type, size: file.size };
    this.attachments.push(attachment);
    return (attachment.uploaded = this.#upload(attachment, file));
  }

  /** @param {Attachment} attachment */
  detach(attachment) {
    this.#forget([attachment]);
    // An upload that cannot be deleted now expires by itself.
    if (attachment.id) remove(`${sessionPath(this.session)}/uploads/${attachment.id}`).catch(() => {});
  }

  /** Sends the draft once its files are up. What is typed meanwhile stays. */
  async send() {
    const { text } = this;
    const attachments = await this.#uploaded();
    const message = { text, uploads: attachments.map(({ id }) => id) };
    const content = JSON.stringify(message);
    if (this.#attempt.content !== content) this.#attempt = { id: randomID(), content };
    this.#save();
    await call(`${sessionPath(this.session)}/messages`, { ...message, client_message_id: this.#attempt.id });
    this.#attempt = { id: "", content: "" };
    if (this.text.startsWith(text)) this.text = this.text.slice(text.length);
    this.#forget(attachments);
  }

  /** Moves the files into the draft of the terminal that has the session. */
  async handToTerminal() {
    const attachments = await this.#uploaded();
    await call(`${sessionPath(this.session)}/draft`, { uploads: attachments.map(({ id }) => id) });
    this.#forget(attachments);
  }

  /**
   * @param {Attachment} attachment
   * @param {File} file
   */
  async #upload(attachment, file) {
    try {
      Object.assign(attachment, await call(`${sessionPath(this.session)}/uploads?name=${encodeURIComponent(attachment.name)}`, file));
    } catch (error) {
      this.#forget([attachment]);
      throw error;
    }
    if (!this.attachments.includes(attachment)) return this.detach(attachment);
    // The type is the server's, from the bytes: a name can call anything an image.
    if (attachment.media_type.startsWith("image/")) attachment.preview = URL.createObjectURL(file.slice(0, file.size, attachment.media_type));
    this.#save();
  }

  /** @returns {Promise<Attachment[]>} */
  async #uploaded() {
    const attachments = [...this.attachments];
    await Promise.all(attachments.map(({ uploaded }) => uploaded));
    return attachments.filter((attachment) => this.attachments.includes(attachment));
  }

  /** @param {Attachment[]} gone */
  #forget(gone) {
    for (const { preview } of gone) if (preview) URL.revokeObjectURL(preview);
    this.attachments = this.attachments.filter((attachment) => !gone.includes(attachment));
    this.#save();
  }

  #save() {
    const key = `draft ${this.session}`;
    const attachments = this.attachments.filter(({ id }) => id).map(({ id, name, media_type, size }) => ({ id, name, media_type, size }));
    sessionStorage.removeItem(key);
    try {
      if (!this.empty) sessionStorage.setItem(key, JSON.stringify({ text: this.text, attachments, attempt: this.#attempt }));
    } catch {
      // A draft too large for the storage lasts as long as the page.
    }
  }
}
