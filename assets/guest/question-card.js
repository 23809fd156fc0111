import { element } from "../web/dom.js";
import { questionForm } from "../web/question.js";
import { bubble, formatted } from "./bubble.js";
import { now, explainError, post, statusOf } from "./requests.js";
import { load, remove, save } from "./kept.js";
import { restoreText } from "./composer.js";

/** @import { Field, Question } from "../web/question.js" */

/**
 * @typedef {object} QuestionFrame
 * @property {string} interaction_id
 * @property {string} question
 * @property {Question["format"]} answer_format
 * @property {string[] | null} options
 * @property {Field[]} [fields]
 * @property {string} [url]
 * @property {string | null} timeout_at
 */

/** A question in the conversation: a form while it is open, and afterwards the answer or the reason that it closed. */
export class QuestionCard {
  element = element("div", { className: "asked", tabIndex: -1 });
  /** @type {"open" | "closed" | "answered"} */
  state = "open";
  #frame;
  #page;
  /** @type {Record<string, string>} what the visitor has typed, by the field's position; it outlasts a reload */
  #typedText;

  /**
   * @param {QuestionFrame} frame
   * @param {{changed: () => void, refused: (error: unknown) => void}} page
   */
  constructor(frame, page) {
    this.#frame = frame;
    this.#page = page;
    const { interaction_id: id, answer_format: format, url: link, question, ...rest } = frame;
    this.element.append(questionForm({ ...rest, id, format, link }, formatted(question), (answer) => this.#send(answer)));
    this.#typedText = load(`answer ${id}`) ?? {};
    const fields = /** @type {NodeListOf<HTMLInputElement>} */ (this.element.querySelectorAll("textarea, [type=text], [type=number]"));
    for (const [position, field] of fields.entries()) {
      field.value = this.#typedText[position] ?? field.value;
      field.addEventListener("input", () => save(`answer ${id}`, Object.assign(this.#typedText, { [position]: field.value })));
    }
  }

  /** Whether a message from the composer answers this question. */
  get takesText() {
    return this.#frame.answer_format === "text";
  }

  /** Closes the question if its time is up. */
  expire() {
    const deadline = Date.parse(this.#frame.timeout_at ?? "");
    if (deadline > 0 && deadline <= now()) this.close("This question has expired.");
  }

  /** @param {unknown} answer */
  answered(answer) {
    if (this.state === "answered") return;
    const { question, answer_format: format, fields } = this.#frame;
    const text = format === "external" ? "Done" : readable(answer, fields ?? []);
    const unsent = this.#typed().filter((words) => !text.includes(words.trim()));
    this.#setState("answered", this.takesText ? unsent : [], bubble("out", question), bubble("in", text, "Answered"));
  }

  /** @param {unknown} answer */
  async #send(answer) {
    try {
      await post(`questions/${encodeURIComponent(this.#frame.interaction_id)}/answer`, { answer });
      this.answered(answer);
    } catch (error) {
      if (statusOf(error) === 401) this.#page.refused(error);
      if (statusOf(error) !== 404 && statusOf(error) !== 409) throw new Error(explainError(error), { cause: error });
      this.close();
    }
    this.#page.changed();
  }

  /** @param {string} [reason] */
  close(reason = "This question is no longer open.") {
    if (this.state === "open") this.#setState("closed", this.#typed(), bubble("out", this.#frame.question, reason));
  }

  /** @returns {string[]} */
  #typed() {
    return Object.values(this.#typedText).filter((words) => words.trim());
  }

  /**
   * Replaces the form with content. The focus moves to the composer, but not on a phone, where that would raise
   * the keyboard.
   * @param {"closed" | "answered"} state
   * @param {string[]} unsent typed text that was not sent: a text answer moves to the composer, and a form's text stays in view
   * @param {...Node} content
   */
  #setState(state, unsent, ...content) {
    if (unsent.length && this.takesText) restoreText(unsent.join("\n"), false);
    else if (unsent.length) content.push(bubble("in", unsent.join("\n"), "Not sent"));
    remove(`answer ${this.#frame.interaction_id}`);
    this.state = state;
    if (this.element.contains(document.activeElement)) {
      (matchMedia("(pointer: coarse)").matches ? this.element : document.getElementById("text"))?.focus({ preventScroll: true });
    }
    this.element.replaceChildren(...content);
  }
}

/**
 * Formats an answer for a person to read. A form's answer gets a line for each field.
 * @param {any} value
 * @param {Field[]} fields
 * @returns {string}
 */
function readable(value, fields = []) {
  if (typeof value === "string") return value;
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (Array.isArray(value)) return value.map((item) => readable(item)).join(", ");
  if (!fields.length || !value) return JSON.stringify(value);
  const lines = fields.filter(({ name }) => Object.hasOwn(value, name)).map(({ name, label, options, labels }) => {
    const named = [value[name]].flat().map((item) => labels?.[options?.indexOf(item) ?? -1] ?? item);
    return `${label}: ${readable(named)}`;
  });
  return lines.join("\n") || "Nothing to add";
}
