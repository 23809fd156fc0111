import { call, remove, sessionPath } from "./api.js";
import { approvalDialog, approvalNotice } from "./approval.js";
import { byID, describe, element, iconButton, parse } from "./dom.js";
import { questionForm } from "./question.js";

/** @import { Approval } from "./approval.js" */
/** @import { FileRef } from "./library.js" */
/** @import { Question } from "./question.js" */

/** @typedef {Question & {html: string}} Asked html is rendered by the server, with raw HTML off */
/** @typedef {{id: string, text: string, files?: FileRef[] | null}} Queued */

/**
 * @typedef {object} Status
 * @property {"idle" | "working" | "waiting"} state
 * @property {Queued[] | null} [queue]
 * @property {Approval | null} [approval]
 * @property {boolean} [may_approve]
 * @property {Asked | null} [question]
 */

/**
 * Shows what waits above the composer: the queue, a question and an approval.
 * @param {string} session
 * @param {Status} status
 */
export function showPrompts(session, { state, queue, approval, may_approve: mayApprove, question }) {
  const path = sessionPath(session);
  const paused = state === "idle";
  fill("queue", queue?.length ? `${path} ${paused} ${queue.map(({ id }) => id)}` : "", () => queueList(path, queue ?? [], paused));
  fill("question", question ? `${path} ${question.id}` : "", () => question && formFor(path, question));
  fill("approval", approval ? `${path} ${approval.id} ${mayApprove}` : "", () => {
    if (!approval || !mayApprove) return approval && approvalNotice(approval);
    return approvalDialog(approval, (decision, message) => call(`${path}/approvals/${approval.id}`, { decision, message }), byID("text"));
  });
}

/** @type {Map<string, {id: string, form: HTMLElement}>} each session's last question */
const forms = new Map();

/**
 * Gives the same form for the same question, so an answer outlasts a look at another session.
 * @param {string} path
 * @param {Asked} question
 * @returns {HTMLElement | undefined}
 */
function formFor(path, question) {
  const { id } = question;
  if (forms.get(path)?.id !== id) {
    forms.set(path, { id, form: questionForm(question, parse(question.html), (answer) => call(`${path}/questions/${id}/answer`, { answer })) });
  }
  return forms.get(path)?.form;
}

/**
 * Rebuilds a slot only when its key changes, so a half-written answer survives
 * other news and a reconnect. The focus falls back to the composer.
 * @param {string} id
 * @param {string} key "" empties the slot
 * @param {() => HTMLElement | null | undefined} build
 */
function fill(id, key, build) {
  const slot = byID(id);
  if (slot.dataset.key === key) return;
  slot.dataset.key = key;
  if (slot.contains(document.activeElement)) byID("text").focus();
  slot.hidden = !key;
  slot.replaceChildren((key && build()) || "");
}

/**
 * @param {string} path
 * @param {Queued[]} queue
 * @param {boolean} paused
 * @returns {HTMLElement}
 */
function queueList(path, queue, paused) {
  const problem = element("p", { className: "problem", role: "alert" });
  const report = (/** @type {unknown} */ error) => problem.replaceChildren(describe(error));
  const heading = element("p", { className: "heading" }, paused ? "The queue is paused" : "Queued");
  if (paused) heading.append(element("button", { onclick: () => call(`${path}/resume`, {}).catch(report) }, "Resume"));
  const items = queue.map(({ id, text, files }) => {
    const summary = [text.slice(0, 200), ...(files ?? []).map(({ name }) => name)].filter(Boolean).join(" · ");
    const drop = iconButton("close", `Remove from the queue: ${summary}`, () => remove(`${path}/queue/${encodeURIComponent(id)}`).catch(report));
    return element("li", {}, element("span", {}, summary), drop);
  });
  return element("div", {}, heading, element("ol", {}, ...items), problem);
}
