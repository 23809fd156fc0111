// Keeps what the user types into a question or an approval, across a reload, and also when the prompt is closed
// from elsewhere before they have sent it.

import { byID, element, fit } from "./dom.js";

/**
 * @typedef {object} Answer
 * @property {string[]} values the values of the prompt's fields, in order
 * @property {string} words what was typed, as text
 * @property {number} [focused] the field that was being typed in
 */

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */

const slot = byID("unsent");

/**
 * @param {unknown} field
 * @returns {field is HTMLInputElement | HTMLTextAreaElement}
 */
export function takesText(field) {
  return field instanceof HTMLTextAreaElement || (field instanceof HTMLInputElement && field.type === "text");
}

/** One session's unsent answers, by the ID of their prompts. They are kept in this tab's storage. */
export class Answers {
  #storageKey;
  /** @type {Record<string, Answer>} */
  #answers;
  /** @type {Set<string>} the prompts that this tab has answered, or is answering */
  #submitted = new Set();
  /** @type {(string | undefined)[]} */
  #open = [];
  /** @type {Map<string, HTMLTextAreaElement>} the boxes that show the answers of closed prompts */
  #boxes = new Map();
  #closed = false;

  /** @param {string} session */
  constructor(session) {
    this.#storageKey = `answers ${session}`;
    this.#answers = JSON.parse(sessionStorage.getItem(this.#storageKey) ?? "{}");
  }

  /**
   * Puts back what had been typed into a prompt, and keeps what is typed from now on.
   * @param {string} id
   * @param {HTMLElement} prompt must already be in the page
   */
  track(id, prompt) {
    const fields = /** @type {Field[]} */ ([...prompt.querySelectorAll("input, textarea, select")]);
    const defaults = fields.map(valueOf);
    const kept = this.#answers[id];
    if (kept?.values.length === fields.length) {
      fields.forEach((field, i) => setValue(field, kept.values[i]));
      if (document.activeElement?.matches("body, #text")) fields[kept.focused ?? -1]?.focus();
    }
    prompt.addEventListener("input", ({ target }) => {
      const typed = fields.filter((field, i) => takesText(field) && field.value && field.value !== defaults[i]);
      this.#answers[id] = { values: fields.map(valueOf), words: typed.map(wordsOf).join("\n"), focused: fields.findIndex((field) => field === target) };
      this.#store();
    });
    prompt.addEventListener("focusout", ({ relatedTarget }) => {
      if (!relatedTarget || !this.#answers[id]) return;
      this.#answers[id].focused = fields.findIndex((field) => field === relatedTarget);
      this.#store();
    });
  }

  /**
   * Sends an answer, and forgets it once the server has taken it.
   * @param {string} id
   * @param {() => Promise<unknown>} send
   */
  async submit(id, send) {
    this.#submitted.add(id);
    try {
      await send();
      this.#forget(id);
    } catch (error) {
      this.#submitted.delete(id);
      if (!this.#closed) this.showClosed(this.#open);
      throw error;
    }
  }

  /**
   * Shows the unsent text of every prompt that has closed.
   * @param {(string | undefined)[]} open the prompts that are still open
   */
  showClosed(open) {
    this.#open = open;
    for (const [id, { words }] of Object.entries(this.#answers)) {
      if (open.includes(id) || this.#submitted.has(id)) this.#hide(id);
      else if (words) this.#boxFor(id);
      else if (this.#boxes.get(id) !== document.activeElement) this.#forget(id);
    }
  }

  /**
   * Moves the focus to the box of unsent text when a prompt closes while the user is typing in one of its fields.
   * @param {string} id
   * @param {HTMLInputElement | HTMLTextAreaElement} field
   * @returns {boolean} false if it was this tab's answer that closed the prompt
   */
  continueTyping(id, field) {
    if (this.#submitted.has(id)) return false;
    this.#answers[id] ??= { values: [], words: "" };
    const box = this.#boxFor(id);
    const start = box.value.lastIndexOf(field.value);
    box.focus();
    if (start >= 0) box.setSelectionRange(start + (field.selectionStart ?? 0), start + (field.selectionEnd ?? 0));
    return true;
  }

  close() {
    this.#closed = true;
    slot.replaceChildren();
  }

  /** @param {string} id */
  #boxFor(id) {
    const shown = this.#boxes.get(id);
    if (shown) return shown;
    const box = element("textarea", { rows: 1, ariaLabel: "Unsent answer", value: this.#answers[id].words });
    box.oninput = () => {
      this.#answers[id].words = box.value;
      this.#store();
      fit(box);
    };
    const composer = /** @type {HTMLTextAreaElement} */ (byID("text"));
    const discard = () => {
      composer.focus();
      this.#forget(id);
    };
    const move = () => {
      composer.value = [composer.value, box.value].filter(Boolean).join("\n");
      composer.dispatchEvent(new Event("input", { bubbles: true }));
      discard();
    };
    const heading = element("p", { className: "heading", role: "status" }, "Not sent: the agent is no longer waiting for this answer");
    const actions = element("div", { className: "answers" }, element("button", { onclick: move }, "Add to the message"), element("button", { onclick: discard }, "Discard"));
    slot.append(element("div", { className: "unsent" }, heading, box, actions));
    this.#boxes.set(id, box);
    fit(box);
    return box;
  }

  /** @param {string} id */
  #hide(id) {
    this.#boxes.get(id)?.parentElement?.remove();
    this.#boxes.delete(id);
  }

  /** @param {string} id */
  #forget(id) {
    delete this.#answers[id];
    this.#hide(id);
    this.#store();
  }

  #store() {
    try {
      sessionStorage.setItem(this.#storageKey, JSON.stringify(this.#answers));
    } catch {
      // An answer too large for the storage lasts as long as the page.
    }
  }
}

/** @param {Field} field */
function valueOf(field) {
  if (field instanceof HTMLSelectElement) return String(field.selectedIndex);
  if (field instanceof HTMLInputElement && field.type !== "text") return field.indeterminate ? "" : String(field.checked);
  return field.value;
}

/**
 * @param {Field} field
 * @param {string} value a result of valueOf
 */
function setValue(field, value) {
  if (field instanceof HTMLSelectElement) field.selectedIndex = Number(value);
  else if (field instanceof HTMLInputElement && field.type !== "text") Object.assign(field, { checked: value === "true", indeterminate: value === "" });
  else field.value = value;
}

/** @param {Field} field */
function wordsOf(field) {
  return field.dataset.label ? `${field.dataset.label}: ${field.value}` : field.value;
}
