import { call } from "./api.js";
import { byID, element } from "./dom.js";

/** @typedef {{name: string, description: string, hint?: string}} Command */

/** Offers the workspace's slash commands while the message is a slash and the start of a name. It never sends. */
export class SlashMenu {
  #list = byID("slash-menu");
  #box;
  #session;
  #isBuiltIn;
  /** @type {Command[] | undefined} read anew each time that the menu opens */
  #commands;
  /** @type {Command[]} */
  #shown = [];
  #selected = 0;
  #dismissed = false;

  /**
   * @param {HTMLTextAreaElement} box
   * @param {() => string} session gives the ID of the session that is shown, or ""
   * @param {(text: string) => boolean} isBuiltIn reports whether a text is a command of the page's own, such as /model
   */
  constructor(box, session, isBuiltIn) {
    this.#box = box;
    this.#session = session;
    this.#isBuiltIn = isBuiltIn;
    box.addEventListener("input", () => {
      this.#selected = 0;
      this.#dismissed = false;
      this.update();
    });
    box.addEventListener("focus", () => this.update());
    box.addEventListener("blur", () => this.#draw([]));
    // Capturing puts this before the Enter that sends.
    box.addEventListener("keydown", (event) => this.#press(event), { capture: true });
    this.#list.onmousedown = (event) => event.preventDefault(); // the box keeps the focus
  }

  /** Follows a change of the box's text. */
  update() {
    const typed = /^\/([^\s/]*)$/.exec(this.#box.value)?.[1].toLowerCase();
    if (typed === undefined || this.#dismissed || document.activeElement !== this.#box) {
      this.#commands = undefined;
      this.#draw([]);
      return;
    }
    const commands = this.#commands ?? this.#load();
    /** @param {Command} command */
    const position = ({ name }) => name.toLowerCase().indexOf(typed);
    this.#draw(commands.filter((command) => position(command) >= 0).sort((a, b) => position(a) - position(b)));
  }

  /** @returns {Command[]} an empty list, which is filled when the server answers */
  #load() {
    /** @type {Command[]} */
    const commands = [];
    this.#commands = commands;
    call(`api/slash-commands?session=${encodeURIComponent(this.#session())}`).then(
      (found) => {
        commands.push(...found);
        this.update();
      },
      () => {}, // A command can still be typed in full, and the stream reports a lost connection.
    );
    return commands;
  }

  /** @param {Command[]} commands */
  #draw(commands) {
    this.#shown = commands;
    this.#list.hidden = commands.length === 0;
    this.#list.replaceChildren(...commands.map((command, index) => this.#row(command, index)));
    const selected = this.#list.children[this.#selected];
    selected?.scrollIntoView({ block: "nearest" });
    if (selected) this.#box.setAttribute("aria-activedescendant", selected.id);
    else this.#box.removeAttribute("aria-activedescendant");
    if (selected) this.#box.setAttribute("aria-controls", this.#list.id);
    else this.#box.removeAttribute("aria-controls");
  }

  /**
   * @param {Command} command
   * @param {number} index
   */
  #row(command, index) {
    const properties = { id: `slash-${index}`, role: "option", ariaSelected: String(index === this.#selected), onclick: () => this.#complete(command) };
    return element("li", properties, element("b", {}, `/${command.name}`), ` ${command.hint ?? ""}`, element("small", {}, command.description));
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const command = this.#shown[this.#selected];
    if (!command || event.isComposing || event.shiftKey || event.ctrlKey || event.metaKey || event.altKey) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Tab" || (event.key === "Enter" && !this.#isWhole(command))) this.#complete(command);
    else if (event.key === "Escape") this.#dismissed = true;
    else if (step) this.#selected = (this.#selected + step + this.#shown.length) % this.#shown.length;
    else return;
    event.preventDefault();
    event.stopImmediatePropagation();
    this.update();
  }

  /**
   * Reports whether Enter should send the text. That is so if it names the selected command, or one of the page's own.
   * @param {Command} selected
   */
  #isWhole(selected) {
    return this.#box.value === `/${selected.name}` || (this.#selected === 0 && this.#isBuiltIn(this.#box.value));
  }

  /** @param {Command} command */
  #complete({ name }) {
    this.#box.value = `/${name} `;
    this.#box.dispatchEvent(new Event("input", { bubbles: true }));
  }
}
