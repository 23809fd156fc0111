// A comment as the Changes view shows it, and the form in which one is written.

import { nameLines } from "./comments.js";
import { element, fit, submitOnEnter } from "./dom.js";

/** @import { Comment, Comments, Lines } from "./comments.js" */

/**
 * How a comment is shown away from its lines.
 * @typedef {{reason: string}} Detached
 */

/**
 * @param {Lines} lines
 * @param {Detached | undefined} detached
 * @param {...Node} controls
 * @returns {HTMLElement[]} the heading and, away from the lines, their code
 */
function heading(lines, detached, ...controls) {
  const place = element("span", { className: "place" }, ...(detached ? [element("bdi", {}, lines.path), `, ${nameLines(lines)}`] : [`On ${nameLines(lines)}`]));
  const reason = detached?.reason ? [element("span", { className: "tag warn" }, detached.reason)] : [];
  const top = element("div", { className: "top" }, place, ...reason, ...controls);
  return detached ? [top, element("blockquote", {}, lines.code)] : [top];
}

/**
 * @param {Comment} comment
 * @param {Detached} [detached]
 * @param {...Node} controls
 * @returns {HTMLElement}
 */
export function commentCard(comment, detached, ...controls) {
  const card = element("div", { className: "comment", role: "group", ariaLabel: `Comment on ${comment.path}, ${nameLines(comment)}` });
  card.append(...heading(comment, detached, ...controls), element("p", {}, comment.text));
  return card;
}

/**
 * @param {Comments} comments
 * @param {Comment} comment
 * @param {() => void} removing moves the focus away from the card
 * @returns {HTMLElement[]} its Edit and Remove buttons
 */
export function commentActions(comments, comment, removing) {
  const { id, ...content } = comment;
  const edit = element("button", { className: "link", ariaLabel: `Edit the comment on ${nameLines(comment)}` }, "Edit");
  edit.onclick = () => {
    comments.finish();
    comments.write({ ...content, replaces: id });
    focusForm();
  };
  const remove = element("button", { className: "link", ariaLabel: `Remove the comment on ${nameLines(comment)}` }, "Remove");
  remove.onclick = () => {
    removing();
    comments.remove(id);
  };
  return [edit, remove];
}

/** Puts the focus in the comment that is being written. */
export function focusForm() {
  const box = document.querySelector("#changes form.comment textarea");
  if (!(box instanceof HTMLTextAreaElement)) return;
  fit(box);
  box.focus({ preventScroll: true });
  box.form?.scrollIntoView({ block: "nearest" });
}

/**
 * @param {Comments} comments has a comment that is being written
 * @param {Lines & {text: string, replaces?: string}} writing that comment
 * @param {{detached?: Detached, closing(): void, grow?(step: number): void}} options closing moves the focus away from the form
 * @returns {HTMLFormElement}
 */
export function commentForm(comments, writing, { detached, closing, grow }) {
  const box = element("textarea", { rows: 2, value: writing.text, ariaLabel: "Comment", placeholder: "What should change here?" });
  box.oninput = () => {
    comments.type(box.value);
    fit(box);
  };
  submitOnEnter(box);
  const cancel = () => {
    closing();
    comments.write();
  };
  const growers = Object.entries(grow ? { above: -1, below: 1 } : {}).map(([where, step]) =>
    element("button", { type: "button", className: "link", ariaLabel: `Include the line ${where}`, onclick: () => grow?.(step) }, `+ line ${where}`),
  );
  const answers = element(
    "div",
    { className: "answers" },
    element("button", { type: "button", onclick: cancel }, "Cancel"),
    element("button", { className: "primary" }, writing.replaces ? "Save comment" : "Add comment"),
  );
  const form = element("form", { className: "comment" }, ...heading(writing, detached, ...growers), box, answers);
  form.onsubmit = (event) => {
    event.preventDefault();
    if (!box.value.trim()) return box.focus();
    closing();
    comments.finish();
  };
  form.onkeydown = (event) => {
    if (event.key !== "Escape" || event.isComposing) return;
    event.stopPropagation();
    // Escape never throws words away: it keeps a new comment, and only abandons an edit.
    if (writing.replaces || !box.value.trim()) cancel();
    else form.requestSubmit();
  };
  return form;
}
