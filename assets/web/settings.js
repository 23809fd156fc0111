// The row below the composer: the session's mode, model and effort, and the ways to compact and to rewind.

import { call, sessionPath } from "./api.js";
import { confirmAction } from "./dialog.js";
import { byID, describe, element, iconButton } from "./dom.js";
import { setCompacting } from "./status.js";
import { setContextWindow } from "./usage.js";

/** @typedef {"model" | "effort" | "mode" | "compact" | "rewind"} Control */

/**
 * @typedef {object} Setting
 * @property {keyof modeNames | ""} mode
 * @property {string} model
 * @property {string} effort
 * @property {string[]} efforts
 * @property {number} [window]
 * @property {string} [compacting_since]
 * @property {Partial<Record<Control, {error: string}>>} locked why this page cannot use a control
 */

/**
 * @typedef {object} Page
 * @property {() => Promise<unknown>} startSession makes a session and opens it, unless one is open
 * @property {(session: string, text: string, files: File[]) => void} takeBack returns a prompt to a session's draft
 */

export const modeNames = { ask: "Ask", accept_edits: "Accept edits", plan: "Plan", auto: "Auto" };

const commandLine = /^\/(model|effort|mode|compact|context|rewind|undo)(?:[ \t]+(.*?))?\s*$/;
/** A focus, unlike other arguments, may have several lines. */
const compactLine = /^\/(compact)\s+(\S[^]*)$/;
const commands = ["/model", "/effort", "/mode", "/compact", "/context", "/rewind"];

const notice = byID("control-notice");

/** Shows and changes the open session's setting. What it shows comes from the stream alone. */
export class Settings {
  #page;
  #session = "";
  #running = false;
  #opening = false;
  /** @type {number | undefined} counts the seconds of a compaction */
  #timer;

  /** @param {Page} page */
  constructor(page) {
    this.#page = page;
    for (const control of /** @type {const} */ (["mode", "model", "effort"])) byID(control).onclick = () => this.#attempt(() => this.#pick(control));
    byID("compact").onclick = () => this.#attempt(() => this.#askToCompact());
    byID("rewind").onclick = () => this.#attempt(() => this.#rewind());
    byID("cancel-compaction").onclick = () => this.#attempt(() => call(`${sessionPath(this.#session)}/stop`, {}));
    byID("entries").addEventListener("click", ({ target }) => {
      const button = target instanceof Element && target.closest("[data-rewind]");
      if (button instanceof HTMLElement) this.#attempt(() => this.#rewind(Number(button.dataset.rewind)));
    });
    byID("text").addEventListener("input", suggestCommands);
  }

  /** @param {string} session "" shows what the first session will start with */
  open(session) {
    this.#session = session;
    this.#running = false;
    this.#notify();
    this.show();
    // The stream reports a lost connection.
    if (!session) call("api/setting").then((setting) => this.#session || this.show(setting), () => {});
  }

  /** @param {Setting} [setting] */
  show(setting) {
    byID("settings").classList.toggle("unknown", !setting);
    setContextWindow(setting?.window);
    this.#showCompaction(setting?.compacting_since);
    if (!setting) return;
    byID("mode").dataset.mode = setting.mode;
    label("mode", "Mode", setting.mode ? modeNames[setting.mode] : "unknown");
    label("model", "Model", setting.model || "none", setting.model.split("/").at(-1) || "No model");
    label("effort", "Effort", setting.effort, setting.effort === "default" ? "Effort" : setting.effort);
  }

  /** @param {boolean} running */
  setRunning(running) {
    if (running !== this.#running) this.#notify();
    this.#running = running;
  }

  /**
   * @param {string} text what is about to be sent
   * @returns {(() => Promise<unknown>) | undefined} what to do instead, if the text is a command
   */
  command(text) {
    const [, name, argument] = commandLine.exec(text) ?? compactLine.exec(text) ?? [];
    if (!name) return undefined;
    return async () => {
      this.#notify();
      await this.#page.startSession();
      if (name === "model" || name === "effort" || name === "mode") {
        return argument ? this.#choose(this.#session, name, name === "mode" ? argument.toLowerCase().replace(/[- ]/, "_") : argument) : this.#pick(name);
      }
      if (name === "compact") return this.#compact(this.#session, argument);
      if (argument) throw new Error(`/${name} takes no argument. To send this as a message, start it with a space.`);
      return name === "context" ? this.#showContext() : this.#rewind();
    };
  }

  /**
   * Runs what a button does, one at a time, and shows the error if it fails.
   * @param {() => Promise<unknown>} action
   */
  async #attempt(action) {
    if (this.#opening) return;
    this.#opening = true;
    this.#notify();
    try {
      await this.#page.startSession();
      await action();
    } catch (error) {
      this.#notify(element("span", { className: "problem" }, describe(error)));
    }
    this.#opening = false;
  }

  /** @param {"model" | "effort" | "mode"} control */
  async #pick(control) {
    const session = this.#session;
    // The request goes first, since a browser remembers an import that failed while the server was down.
    const setting = await call(`${sessionPath(session)}/setting`);
    const { pickModel, pickEffort, pickMode } = await import("./settings-dialogs.js");
    if (session !== this.#session) return;
    const showList = { model: pickModel, effort: pickEffort, mode: pickMode }[control];
    await showList(setting, (name, dialog) => this.#choose(session, control, name).then(() => dialog.close()), session);
  }

  /**
   * @param {string} session
   * @param {"model" | "effort" | "mode"} control
   * @param {string} name
   */
  async #choose(session, control, name) {
    await call(`${sessionPath(session)}/setting/${control}`, { name }, "PUT");
    const sandbox = control === "mode" && name === "auto" && (await call(`${sessionPath(session)}/sandbox`));
    if (session !== this.#session) return;
    if (sandbox) this.#notify(`Auto mode's sandbox is ${sandbox.mechanism}.${sandbox.main_gaps ? ` Gaps: ${sandbox.main_gaps}.` : ""}`);
    else if (control !== "mode" && this.#running) this.#notify("That holds from the next message. The run in progress goes on as it began.");
  }

  async #askToCompact() {
    const session = this.#session;
    /** @type {Setting} */
    const { locked } = await call(`${sessionPath(session)}/setting`);
    if (locked.compact) throw new Error(locked.compact.error);
    const content = element("p", { className: "facts" }, "The model summarises the conversation, and goes on from the summary. That frees context, and you can still read the earlier turns.");
    confirmAction({ title: "Compact the conversation?", content, verb: "Compact", tone: "primary" }, () => this.#compact(session));
  }

  /**
   * @param {string} session
   * @param {string} [focus] what the summary should concentrate on
   */
  #compact(session, focus) {
    return call(`${sessionPath(session)}/compact`, { focus });
  }

  async #showContext() {
    const use = await call(`${sessionPath(this.#session)}/commands/ReadContext`, {});
    const { showContext } = await import("./context.js");
    showContext(use);
  }

  /** @param {string} [since] when the compaction in progress began */
  #showCompaction(since) {
    clearInterval(this.#timer);
    setCompacting(Boolean(since));
    if (!since && document.activeElement === byID("cancel-compaction")) byID("text").focus();
    byID("compaction").hidden = !since;
    if (!since) return;
    const tick = () => (byID("compaction-time").textContent = `${Math.max(Math.floor((Date.now() - Date.parse(since)) / 1000), 0)} s`);
    tick();
    this.#timer = setInterval(tick, 1000);
  }

  /** @param {number} [seq] the record to go back to, or Infinity for the newest; without one the user picks it */
  async #rewind(seq) {
    const session = this.#session;
    const history = await call(`${sessionPath(session)}/rewind`);
    const { startRewind } = await import("./rewind.js");
    if (session !== this.#session) return;
    await startRewind(session, history, seq, ({ text, files, undone, lost }) => {
      this.#page.takeBack(session, text, files);
      if (session !== this.#session) return;
      if (undone) return this.#notify("The rewind is undone.");
      const undo = element("button", { className: "link", ariaLabel: "Undo the rewind", onclick: () => this.#attempt(() => this.#rewind(Infinity)) }, "Undo");
      this.#notify("Rewound. ", lost.length ? `Attach ${lost.join(" and ")} again. ` : "", undo);
    });
  }

  /**
   * Shows a line above the composer, until the next action or run. With no content it removes the line.
   * @param {...(Node | string)} content
   */
  #notify(...content) {
    if (notice.contains(document.activeElement)) byID("text").focus();
    notice.replaceChildren();
    if (content.length) notice.append(element("p", {}, ...content), iconButton("close", "Dismiss", () => this.#notify()));
  }
}

/**
 * @param {string} id of a setting's button
 * @param {string} name
 * @param {string} value
 * @param {string} [shown]
 */
function label(id, name, value, shown = value) {
  const button = byID(id);
  button.ariaLabel = button.title = `${name}: ${value}`;
  button.replaceChildren(element("bdi", {}, shown));
}

/** Names the commands that start with what has been typed. */
function suggestCommands() {
  const { value } = /** @type {HTMLTextAreaElement} */ (byID("text"));
  const found = value ? commands.filter((command) => command.startsWith(value)) : [];
  if (found.length) byID("composer-note").textContent = found.join(" · ");
}
