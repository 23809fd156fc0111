import { call, sessionPath, unreachable } from "./api.js";
import { byID, describe, element, fit, formatSize, icon, iconButton, submitOnEnter } from "./dom.js";
import { Draft } from "./draft.js";
import { SlashMenu } from "./slash-menu.js";
import { pointButton } from "./zoom.js";

/** @import { Attachment } from "./draft.js" */

const maxFiles = 3;
/** A send that takes longer than this says that it is sending. */
const slowMilliseconds = 300;

const form = byID("composer");
const box = /** @type {HTMLTextAreaElement} */ (byID("text"));
const chips = byID("attachments");
const picker = /** @type {HTMLInputElement} */ (byID("picker"));

/** The box in which the user writes a message and attaches files. Only Enter and the Send button send the message. */
export class Composer {
  #page;
  #draft = this.#newDraft("");
  /** @type {Map<string, Draft>} */
  #drafts = new Map();
  #hasTerminal = false;
  #menu = new SlashMenu(box, () => this.#draft.session, (text) => Boolean(this.#page.command(text)));
  /** @type {Set<Draft>} the drafts that are being sent, or handed to the terminal */
  #busy = new Set();

  /**
   * @param {object} page
   * @param {() => Promise<unknown>} page.startSession makes a session and opens it
   * @param {(text: string) => (() => Promise<unknown>) | undefined} page.command gives what to do instead of sending a text
   * @param {() => void} page.sent
   */
  constructor(page) {
    this.#page = page;
    form.onsubmit = (event) => {
      event.preventDefault();
      this.#send();
    };
    box.oninput = () => {
      this.#draft.write(box.value);
      fit(box);
      if (!this.#busy.has(this.#draft)) byID("composer-note").textContent = "";
      // The server keeps a draft in a session, so the first keystroke creates a session.
      if (!this.#draft.session && !this.#draft.empty) this.#page.startSession().catch(() => {});
    };
    submitOnEnter(box);
    byID("attach").onclick = () => picker.click();
    picker.onchange = () => {
      this.#attach([...(picker.files ?? [])]);
      picker.value = "";
    };
    byID("stop").onclick = () => this.#attempt(() => call(`${sessionPath(this.#draft.session)}/stop`, {}));
    byID("to-terminal").onclick = () => this.#handToTerminal();
    this.#acceptFiles();
    addEventListener("resize", () => fit(box));
    // Notes on an image are a message of their own (marks.js), whose outcome shows here.
    addEventListener("pointed", (event) => {
      const { problem, note } = /** @type {CustomEvent} */ (event).detail;
      this.#showStatus(problem, note);
      if (!problem) this.#page.sent();
    });
  }

  /**
   * Shows a session's draft. Text that was written before any session existed moves to the first one opened.
   * @param {string} session
   */
  open(session) {
    const own = this.#drafts.get(session) ?? this.#newDraft(session);
    if (!this.#draft.session && own.empty) this.#draft.moveTo(session);
    else this.#draft = own;
    if (session) this.#drafts.set(session, this.#draft);
    this.#showStatus("", "");
    this.#render();
  }

  /**
   * Returns a prompt to a session's draft, after what is there. Its files return only to a draft that has none.
   * @param {string} session
   * @param {string} text
   * @param {File[]} files
   */
  takeBack(session, text, files) {
    const draft = this.#drafts.get(session);
    if (text) draft?.write([draft.text, text].filter(Boolean).join("\n\n"));
    if (draft !== this.#draft) return;
    this.#render();
    box.focus();
    if (files.length && draft.attachments.length === 0) this.#attach(files);
  }

  /** Synchronises the draft with the server, such as after a reconnect. */
  async refresh() {
    const draft = this.#draft;
    const failed = byID("composer-problem").textContent === unreachable;
    // Whatever fails here is tried again, and the stream reports a lost connection.
    await draft.refresh().catch(() => {});
    if (failed && draft === this.#draft && !draft.empty) byID("composer-note").textContent ||= "Connected again. This has not been sent.";
  }

  /** Retries the saves and checks that failed, for every session's draft. */
  retry() {
    for (const draft of this.#drafts.values()) draft.retry().catch(() => {});
  }

  /** @param {string} session */
  #newDraft(session) {
    return new Draft(session, (draft, arrived) => {
      if (draft !== this.#draft) return;
      if (arrived) this.#showStatus("", draft.empty ? "" : "Your message had arrived. What is left here has not been sent.");
      this.#render();
    });
  }

  /** @param {boolean} running */
  setRunning(running) {
    if (!running && document.activeElement === byID("stop")) box.focus();
    byID("stop").hidden = !running;
  }

  /** @param {boolean} hasTerminal whether a TUI shows the session */
  setTerminal(hasTerminal) {
    this.#hasTerminal = hasTerminal;
    byID("to-terminal").hidden = !hasTerminal || this.#draft.attachments.length === 0;
  }

  /** Takes files that are pasted or dropped anywhere on the page. */
  #acceptFiles() {
    addEventListener("paste", (event) => {
      const files = [...(event.clipboardData?.files ?? [])];
      if (files.length === 0) return;
      // A spreadsheet or a word processor offers a picture of the text beside the text.
      if (event.clipboardData?.types.includes("text/html") && event.clipboardData.getData("text/plain")) return;
      event.preventDefault();
      this.#attach(files);
    });
    addEventListener("dragover", (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      form.classList.add("dropping");
    });
    addEventListener("dragleave", () => form.classList.remove("dropping"));
    addEventListener("drop", (event) => {
      form.classList.remove("dropping");
      if (!event.dataTransfer?.files.length) return;
      event.preventDefault();
      this.#attach([...event.dataTransfer.files]);
    });
  }

  /** @param {File[]} files */
  #attach(files) {
    if (form.hidden || document.querySelector("dialog.pointing")) return;
    box.focus();
    this.#attempt(async (draft) => {
      const count = draft.attachments.length + files.length;
      if (count > maxFiles) throw new Error(`a message has at most ${maxFiles} files, and this would have ${count}: choose fewer`);
      if (!draft.session) await this.#page.startSession();
      const uploads = files.map((file) => draft.attach(file).finally(() => this.#render()));
      this.#render();
      const refusals = (await Promise.allSettled(uploads)).flatMap((upload) => (upload.status === "rejected" ? describe(upload.reason) : []));
      if (refusals.length) throw new Error(refusals.join("\n"));
    });
  }

  #send() {
    if (this.#draft.empty) return;
    this.#runExclusive(async (draft) => {
      const typed = draft.text;
      const command = this.#page.command(typed);
      if (command) return command().then(() => draft.text.startsWith(typed) && draft.write(draft.text.slice(typed.length)));
      const note = byID("composer-note");
      const slow = setTimeout(() => draft === this.#draft && (note.textContent = "Sending…"), slowMilliseconds);
      try {
        if (!draft.session) await this.#page.startSession();
        await draft.send();
      } finally {
        clearTimeout(slow);
        if (note.textContent === "Sending…") note.textContent = "";
      }
      if (draft === this.#draft) this.#page.sent();
    });
  }

  #handToTerminal() {
    box.focus();
    this.#runExclusive(async (draft) => {
      await draft.handToTerminal();
      if (draft === this.#draft) this.#showStatus("", "Attached to the terminal's draft.");
    });
  }

  /**
   * Runs an action that consumes the draft, unless another such action is under way.
   * @param {(draft: Draft) => Promise<unknown>} action
   */
  #runExclusive(action) {
    if (this.#busy.has(this.#draft)) return;
    this.#busy.add(this.#draft);
    form.ariaBusy = "true";
    this.#attempt((draft) => action(draft).finally(() => this.#busy.delete(draft)));
  }

  /**
   * Runs an action on the draft, and shows the error if it fails. A failed action leaves the draft unchanged.
   * @param {(draft: Draft) => Promise<unknown>} action
   */
  async #attempt(action) {
    const draft = this.#draft;
    this.#showStatus("", "");
    try {
      await action(draft);
    } catch (error) {
      if (draft === this.#draft) this.#showStatus(describe(error), "");
    }
    this.#render();
  }

  /**
   * @param {string} problem
   * @param {string} note
   */
  #showStatus(problem, note) {
    byID("composer-problem").textContent = problem;
    byID("composer-note").textContent = note;
  }

  #render() {
    if (box.value !== this.#draft.text) box.value = this.#draft.text;
    this.#menu.update();
    form.ariaBusy = this.#busy.has(this.#draft) ? "true" : null;
    const focused = [...chips.querySelectorAll("button")].findIndex((button) => button === document.activeElement);
    chips.replaceChildren(...this.#draft.attachments.map((attachment) => this.#chip(attachment)));
    if (focused >= 0) (chips.querySelectorAll("button")[focused] ?? box).focus();
    this.setTerminal(this.#hasTerminal);
    fit(box);
  }

  /**
   * @param {Attachment} attachment
   * @returns {HTMLElement}
   */
  #chip(attachment) {
    const { id, name, media_type: type, size, preview } = attachment;
    const picture = preview ? thumbnail(attachment, preview) : icon(type.startsWith("image/") ? "image" : "file");
    const label = element("p", {}, element("bdi", {}, name), element("small", {}, id ? formatSize(size) : "Uploading…"));
    const detach = iconButton("close", `Remove ${name}`, () => {
      this.#draft.detach(attachment);
      this.#showStatus("", "");
      box.focus();
      this.#render();
    });
    return element("li", {}, picture, label, detach);
  }
}

/**
 * @param {Attachment} attachment
 * @param {string} src
 * @returns {HTMLElement} a small picture of the image, which opens it for pointing
 */
function thumbnail(attachment, src) {
  const button = pointButton(attachment, () => src);
  button.replaceChildren(element("img", { src, alt: "" }), icon("pencil"));
  return button;
}
