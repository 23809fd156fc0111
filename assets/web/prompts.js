import { Answers, takesText } from "./answers.js";
import { call, remove, sessionPath } from "./api.js";
import { approvalDialog, approvalNotice } from "./approval.js";
import { byID, describe, element, iconButton, parse } from "./dom.js";
import { moveFocus, focusNextQuestion } from "./focus.js";
import { questionForm } from "./question.js";

/** @import { Approval, Decision } from "./approval.js" */
/** @import { FileRef } from "./file-cache.js" */
/** @import { Question } from "./question.js" */

/** @typedef {Question & {html: string}} RenderedQuestion html is rendered by the server, with raw HTML off */
/** @typedef {{id: string, text: string, files?: FileRef[] | null}} Queued */

/**
 * @typedef {object} Status
 * @property {Queued[] | null} [queue]
 * @property {string[]} [paused] the queued messages that wait to be resumed
 * @property {Approval | null} [approval]
 * @property {boolean} [may_approve]
 * @property {RenderedQuestion | null} [question]
 */

const slots = { queue: byID("queue"), question: byID("question"), approval: byID("approval") };

/** Shows what is pending above one session's composer: the queue, a question and an approval. */
export class Prompts {
  #path;
  #answers;
  /** @type {Status} */
  #status = {};

  /** @param {string} session */
  constructor(session) {
    this.#path = sessionPath(session);
    this.#answers = new Answers(session);
  }

  /** @param {Status} status */
  show(status) {
    const { queue, paused = [], approval, may_approve: mayApprove, question } = status;
    const before = this.#status;
    this.#status = status;
    if (updateKey(slots.queue, queue?.length ? `${queue.map(({ id }) => id)} ${paused}` : "")) this.#showQueue(queue ?? [], paused);
    if (updateKey(slots.question, question?.id ?? "")) {
      this.#empty(slots.question, before.question?.id);
      if (question) this.#showQuestion(question);
    }
    if (updateKey(slots.approval, approval ? `${approval.id} ${mayApprove}` : "")) {
      this.#empty(slots.approval, before.approval?.id);
      if (approval && mayApprove) this.#showApproval(approval);
      else if (approval) slots.approval.append(approvalNotice(approval));
    }
    this.#answers.showClosed([question?.id, approval?.id]);
  }

  close() {
    if (byID("prompts").contains(document.activeElement)) moveFocus(byID("text"));
    for (const slot of Object.values(slots)) {
      updateKey(slot, "");
      slot.replaceChildren();
    }
    this.#status = {};
    this.#answers.close();
  }

  /**
   * @param {HTMLElement} slot
   * @param {string} [id] of the prompt that has closed
   */
  #empty(slot, id = "") {
    const active = document.activeElement;
    if (slot.contains(active) && !(takesText(active) && this.#answers.continueTyping(id, active))) moveFocus(byID("text"));
    slot.replaceChildren();
  }

  /** @param {RenderedQuestion} question */
  #showQuestion(question) {
    const { id } = question;
    const send = (/** @type {unknown} */ answer) => this.#answers.submit(id, () => call(`${this.#path}/questions/${id}/answer`, { answer }));
    const form = slots.question.appendChild(questionForm(question, parse(question.html), send));
    this.#answers.track(id, form);
    const first = [...form.elements].find((field) => !field.closest(".text"));
    if (takesText(first)) focusNextQuestion(first);
  }

  /** @param {Approval} approval */
  #showApproval(approval) {
    const { id } = approval;
    const decide = (/** @type {Decision} */ decision) => this.#answers.submit(id, () => call(`${this.#path}/approvals/${id}`, decision));
    this.#answers.track(id, slots.approval.appendChild(approvalDialog(approval, decide, byID("text"))));
  }

  /**
   * @param {Queued[]} queue
   * @param {string[]} paused
   */
  #showQueue(queue, paused) {
    if (slots.queue.contains(document.activeElement)) moveFocus(byID("text"));
    if (queue.length === 0) return slots.queue.replaceChildren();
    const problem = element("p", { className: "problem", role: "alert" });
    const report = (/** @type {unknown} */ error) => problem.replaceChildren(describe(error));
    // Resuming during a run leaves no record, so no status follows it.
    const resume = () => call(`${this.#path}/resume`, {}).then(() => this.#status.paused && this.show({ ...this.#status, paused: [] }), report);
    const heading = element("p", { className: "heading" }, paused.length === queue.length ? "The queue is paused" : "Queued");
    // Beside a prompt, only the first row may be in view.
    if (queue.length > 1) heading.append(` (${queue.length} messages)`);
    if (paused.length) heading.append(element("button", { onclick: resume }, "Resume"));
    const items = queue.map(({ id, text, files }) => {
      const summary = [text.slice(0, 200), ...(files ?? []).map(({ name }) => name)].filter(Boolean).join(" · ");
      const drop = iconButton("close", `Remove from the queue: ${summary}`, () => remove(`${this.#path}/queue/${encodeURIComponent(id)}`).catch(report));
      return element("li", {}, element("span", {}, summary), paused.includes(id) ? element("small", {}, "Paused") : "", drop);
    });
    slots.queue.replaceChildren(heading, element("ol", {}, ...items), problem);
  }
}

/**
 * Sets a slot's key. A slot is rebuilt only when its key changes, so other events and a reconnect leave it alone.
 * @param {HTMLElement} slot
 * @param {string} key "" for nothing
 * @returns {boolean} whether the key has changed
 */
function updateKey(slot, key) {
  if ((slot.dataset.key ?? "") === key) return false;
  slot.dataset.key = key;
  return true;
}
