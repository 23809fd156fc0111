import { call, remove, request, sessionPath } from "./api.js";
import { pause, randomID } from "./dom.js";

/** @import { FileRef } from "./file-cache.js" */

/**
 * A file of a draft. It has no ID while it uploads.
 * @typedef {Omit<FileRef, "id"> & {id?: string, preview?: string, uploaded?: Promise<unknown>}} Attachment
 */

/**
 * A draft as the server keeps it.
 * @typedef {{revision: string, key: string, text: string, attachments: FileRef[] | null}} Saved
 */

/** The least time between two saves. */
const saveGapMilliseconds = 150;

/**
 * A session's unsent message. The server stores it, so it survives a closed tab or a change of port. This tab's
 * storage has a copy, which keeps what is typed while the server cannot be reached.
 */
export class Draft {
  text = "";
  /** @type {Attachment[]} */
  attachments = [];
  #changed;

  /** The retry key. It changes only once the server has a message with it, so a retry never starts a second turn. */
  #key = randomID();
  /** Whether a message may have arrived without this tab getting the response. */
  #unconfirmed = false;
  /** Whether the user has changed the text since pressing Send. */
  #editedSinceSend = false;
  /** @type {((value: void) => void) | undefined} ends the send that is under way */
  #endSend;

  /** @type {Saved} what this tab and the server last agreed on */
  #base = { revision: "", key: "", text: "", attachments: [] };
  /** The revision that the next save will have. */
  #revision = randomID();
  #unsaved = false;
  /** @type {Promise<void> | undefined} */
  #syncing;
  #syncAgain = false;

  /**
   * @param {string} session "" until there is one
   * @param {(draft: Draft, arrived: boolean) => void} changed called when an update from the server changes the draft
   */
  constructor(session, changed) {
    this.session = session;
    this.#changed = changed;
    const kept = JSON.parse(sessionStorage.getItem(`draft ${session}`) ?? "null");
    if (!kept) return;
    ({ text: this.text, attachments: this.attachments } = kept);
    ({ key: this.#key = this.#key, base: this.#base = this.#base, revision: this.#revision = this.#revision, unsaved: this.#unsaved = true } = kept);
  }

  get empty() {
    return this.text.trim() === "" && this.attachments.length === 0;
  }

  /** @param {string} text */
  write(text) {
    this.text = text;
    this.#editedSinceSend = true;
    this.#save();
  }

  /** @param {string} session */
  moveTo(session) {
    sessionStorage.removeItem(`draft ${this.session}`);
    this.session = session;
    if (!this.empty) this.#save();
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

  /** Sends the draft once its files are uploaded. Text that is typed meanwhile stays in the draft. */
  async send() {
    const [key, text] = [this.#key, this.text];
    this.#editedSinceSend = false;
    const message = { text, uploads: (await this.#uploaded()).map(({ id }) => id) };
    this.#unconfirmed = true;
    const confirmed = new Promise((resolve) => (this.#endSend = resolve));
    try {
      await Promise.race([call(`${sessionPath(this.session)}/messages`, { ...message, client_message_id: key }), confirmed]);
      const rewritten = key === this.#key && !this.text.startsWith(text);
      this.#removeSent(key, message);
      if (rewritten) this.#changed(this, true);
    } catch (error) {
      await this.#lookUp().catch(() => {});
      if (key === this.#key) throw error;
    } finally {
      this.#endSend = undefined;
    }
  }

  /** Moves the files into the draft of the terminal that has the session. */
  async handToTerminal() {
    const attachments = await this.#uploaded();
    await call(`${sessionPath(this.session)}/draft`, { uploads: attachments.map(({ id }) => id) });
    this.#forget(attachments);
  }

  /** Catches up with the server: takes in its draft, saves this one, and drops whatever has been sent. */
  async refresh() {
    if (!this.session) return;
    // This goes first, or the server's emptied draft would clear the box while the message's key is still in use.
    if (this.#unconfirmed) await this.#lookUp();
    await this.#sync();
    if (!this.empty || this.#unconfirmed) await this.#lookUp();
    await Promise.all(this.attachments.map((attachment) => this.#fetchPreview(attachment)));
  }

  /** Retries a failed save, and checks whether an unconfirmed message has arrived. */
  async retry() {
    if (this.#unconfirmed) await this.#lookUp();
    if (this.#unsaved && this.session) await this.#sync();
  }

  /** Asks the server whether it has a message with the current retry key. */
  async #lookUp() {
    const key = this.#key;
    const message = await call(`${sessionPath(this.session)}/messages/${encodeURIComponent(key)}`);
    if (key !== this.#key) return;
    if (message) {
      this.#removeSent(key, message);
      this.#changed(this, true);
    } else if (!this.#endSend) {
      this.#unconfirmed = false;
    }
  }

  /**
   * Takes a message that has arrived out of the draft. Text that has been rewritten since stays whole.
   * @param {string} key
   * @param {{text: string, uploads: (string | undefined)[] | null}} message
   */
  #removeSent(key, { text, uploads }) {
    if (key !== this.#key) return;
    this.#key = randomID();
    // A copy of the draft from the server may lack the message's last keystrokes.
    const isStaleCopy = !this.#editedSinceSend && text.startsWith(this.text);
    this.#unconfirmed = false;
    if (this.text.startsWith(text) || isStaleCopy) this.text = this.text.slice(text.length);
    this.#forget(this.attachments.filter(({ id }) => uploads?.includes(id)));
    this.#endSend?.();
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
    // Use the type that the server detected from the bytes, since any file can be named like an image.
    if (attachment.media_type.startsWith("image/")) attachment.preview = URL.createObjectURL(file.slice(0, file.size, attachment.media_type));
    this.#save();
  }

  /** @param {Attachment} attachment */
  async #fetchPreview(attachment) {
    if (!attachment.id || attachment.preview || !attachment.media_type.startsWith("image/")) return;
    const image = await (await request(`${sessionPath(this.session)}/uploads/${encodeURIComponent(attachment.id)}`)).blob();
    if (attachment.preview || !this.attachments.includes(attachment)) return;
    attachment.preview = URL.createObjectURL(image);
    this.#changed(this, false);
  }

  /** @returns {Promise<Attachment[]>} */
  async #uploaded() {
    const attachments = [...this.attachments];
    await Promise.all(attachments.map(({ uploaded }) => uploaded));
    return attachments.filter((attachment) => this.attachments.includes(attachment));
  }

  /** @param {Attachment[]} gone */
  #drop(gone) {
    for (const { preview } of gone) if (preview) URL.revokeObjectURL(preview);
    this.attachments = this.attachments.filter((attachment) => !gone.includes(attachment));
  }

  /** @param {Attachment[]} gone */
  #forget(gone) {
    this.#drop(gone);
    this.#save();
  }

  /** @returns {Saved} */
  #content() {
    const attachments = this.attachments.flatMap(({ id, name, media_type, size }) => (id ? { id, name, media_type, size } : []));
    return { revision: this.#revision, key: this.#key, text: this.text, attachments };
  }

  #save() {
    this.#unsaved = true;
    this.#keepInTab();
    if (this.session) this.#sync().catch(() => {}); // retry() saves it later
  }

  #keepInTab() {
    const name = `draft ${this.session}`;
    sessionStorage.removeItem(name);
    try {
      if (!this.empty || this.#unsaved) sessionStorage.setItem(name, JSON.stringify({ ...this.#content(), base: this.#base, unsaved: this.#unsaved }));
    } catch {
      // A draft too large for the storage is kept by the server alone.
    }
  }

  /** Exchanges drafts with the server, one request at a time, until both have the same. */
  #sync() {
    this.#syncAgain = true;
    const exchangeAll = async () => {
      try {
        while (this.#syncAgain) {
          this.#syncAgain = false;
          await this.#exchange();
          this.#syncAgain ||= this.#unsaved;
          if (this.#syncAgain) await pause(saveGapMilliseconds);
        }
      } finally {
        this.#syncing = undefined;
      }
    };
    return (this.#syncing ??= exchangeAll());
  }

  async #exchange() {
    const [path, ours, saving] = [`${sessionPath(this.session)}/page-draft`, this.#content(), this.#unsaved];
    /** @type {Saved} */
    const theirs = await (saving ? call(path, { ...ours, base: this.#base.revision }, "PUT") : call(path));
    if (saving && theirs.revision === ours.revision) {
      this.#unsaved = JSON.stringify(ours) !== JSON.stringify(this.#content());
      this.#base = ours;
      this.#revision = randomID();
    } else if (theirs.revision !== this.#base.revision) {
      this.#merge(theirs);
    }
    this.#keepInTab();
  }

  /**
   * Merges in what another tab has saved. If both tabs have changed the text, both texts stay.
   * @param {Saved} theirs
   */
  #merge(theirs) {
    const base = this.#base;
    if (this.text === base.text) this.text = theirs.text;
    else if (theirs.text !== base.text && !this.text.includes(theirs.text)) this.text = `${theirs.text}\n${this.text}`;

    const has = (/** @type {Attachment[] | null} */ files, /** @type {Attachment} */ file) => files?.some(({ id }) => id === file.id);
    this.#drop(this.attachments.filter((file) => has(base.attachments, file) && !has(theirs.attachments, file)));
    const added = theirs.attachments?.filter((file) => !has(base.attachments, file) && !has(this.attachments, file)) ?? [];
    this.attachments.push(...added.map((file) => ({ ...file })));

    // A draft that another tab has emptied may have been sent, and its key used up.
    if (!this.#unconfirmed) this.#key = theirs.key || (this.empty ? randomID() : this.#key);
    this.#base = theirs;
    this.#changed(this, false);
  }
}
