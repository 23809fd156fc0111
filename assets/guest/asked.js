import { element } from "../web/dom.js";
import { questionForm } from "../web/question.js";
import { bubble, formatted } from "./bubble.js";
import { now, plainly, post, statusOf } from "./doors.js";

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

/** A question in the conversation: a form while it is open, and then what came of it. */
export class Asked {
  element = element("div", { className: "asked", tabIndex: -1 });
  /** @type {"open" | "closed" | "answered"} */
  state = "open";
  #frame;
  #page;

  /**
   * @param {QuestionFrame} frame
   * @param {{changed: () => void, refused: (error: unknown) => void}} page
   */
  constructor(frame, page) {
    this.#frame = frame;
    this.#page = page;
    const { interaction_id: id, answer_format: format, url: link, question, ...rest } = frame;
    this.element.append(questionForm({ ...rest, id, format, link }, formatted(question), (answer) => this.#send(answer)));
  }

  /** Closes the question if its time is up. */
  expire() {
    const deadline = Date.parse(this.#frame.timeout_at ?? "");
    if (deadline > 0 && deadline <= now()) this.#close("This question has expired.");
  }

  /** @param {unknown} answer */
  answered(answer) {
    if (this.state === "answered") return;
    const { question, answer_format: format, fields } = this.#frame;
    const text = format === "external" ? "Done" : readable(answer, fields ?? []);
    this.#become("answered", bubble("out", question), bubble("in", text, "Answered"));
  }

  /** @param {unknown} answer */
  async #send(answer) {
    try {
      await post(`questions/${encodeURIComponent(this.#frame.interaction_id)}/answer`, { answer });
      this.answered(answer);
    } catch (error) {
      if (statusOf(error) === 401) this.#page.refused(error);
      if (statusOf(error) !== 404 && statusOf(error) !== 409) throw new Error(plainly(error), { cause: error });
      this.#close("This question is no longer open.");
    }
    this.#page.changed();
  }

  /** @param {string} reason */
  #close(reason) {
    if (this.state === "open") this.#become("closed", bubble("out", this.#frame.question, reason));
  }

  /**
   * The focus goes on to the composer, but not on a phone, where that would raise the keyboard.
   * @param {"closed" | "answered"} state
   * @param {...Node} content
   */
  #become(state, ...content) {
    this.state = state;
    if (this.element.contains(document.activeElement)) {
      (matchMedia("(pointer: coarse)").matches ? this.element : document.getElementById("text"))?.focus({ preventScroll: true });
    }
    this.element.replaceChildren(...content);
  }
}

/**
 * An answer as a person would write it, a form's with a line for each field.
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
