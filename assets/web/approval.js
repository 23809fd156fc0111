import { takesText } from "./answers.js";
import { describe, element, fit, formatSize, pause } from "./dom.js";

/** @import { FileRef } from "./file-cache.js" */

/**
 * @typedef {object} Approval
 * @property {string} id
 * @property {string} title
 * @property {string} [command]
 * @property {string} [diff]
 * @property {string} [text]
 * @property {FileRef[]} [files]
 * @property {string[]} [grants]
 * @property {string} [host] the host and port that a running command wants to reach
 * @property {boolean} [unsandboxed]
 */

/** @typedef {{decision: string, message?: string, rules?: string[]}} Decision */

/** How long the keyboard must have been idle before a dialog takes the focus. */
const idleMilliseconds = 700;
let lastKey = -Infinity;
addEventListener("keydown", () => (lastKey = performance.now()), { capture: true });

/**
 * Shows an approval that this page may not answer.
 * @param {Approval} approval
 * @returns {HTMLElement}
 */
export function approvalNotice(approval) {
  const where = element("p", { className: "facts" }, "Answer this in the terminal that runs the session.");
  return element("section", { className: "approving", ariaLabel: "Approval" }, ...subject(approval), where);
}

/**
 * Shows an approval with its buttons. The dialog is not modal, so the transcript that
 * explains it can be read, and typing carries on in the composer.
 * @param {Approval} approval
 * @param {(decision: Decision) => Promise<unknown>} decide
 * @param {HTMLElement} composer where typed text belongs
 * @returns {HTMLElement}
 */
export function approvalDialog(approval, decide, composer) {
  const problem = element("p", { className: "problem", role: "alert" });
  const message = element("input", { type: "text", ariaLabel: "Message with a denial", placeholder: "To deny with a message, type it here" });
  const rules = ruleEditor(approval.grants ?? []);
  const button = (/** @type {string} */ label, /** @type {() => Decision} */ decision) =>
    element("button", { onclick: () => decide(decision()).catch((error) => problem.replaceChildren(describe(error))) }, label);
  const deny = button("Deny", () => ({ decision: "deny", message: message.value }));
  const answers = element("div", { className: "answers" }, deny);
  // A host is never allowed for less than the session.
  if (!approval.host) answers.append(button("Allow once", () => ({ decision: "allow" })));
  const foot = element("div", { className: "foot" }, message, problem, answers);
  const dialog = element("dialog", { className: "approving", ariaLabel: "Approval", open: true }, ...subject(approval), foot);
  if (approval.grants?.length) {
    answers.append(
      button("Allow for the session", () => ({ decision: "allow_session", rules: rules.edited() })),
      button("Always", () => ({ decision: "allow_always", rules: rules.edited() })),
    );
    message.after(rules.view);
  }
  if (approval.unsandboxed) problem.before(element("p", { className: "facts warning" }, "Outside the sandbox it can read, change and reach whatever you can."));
  dialog.onkeydown = (event) => {
    if (takesText(event.target)) {
      if (event.isComposing) return;
      if (event.key === "Escape") deny.focus();
      else if (event.key === "Enter" && event.target !== message) event.preventDefault(); // only a button says how long a rule lasts
      else if (event.key === "Enter" && message.value.trim()) deny.click();
    } else if (event.key === "Escape") deny.click();
    else if (event.key === " " && event.target !== deny) return; // the user has moved to this button
    else if (/^.$/u.test(event.key) && !event.ctrlKey && !event.metaKey) composer.focus();
  };
  focusWhenIdle(deny);
  return dialog;
}

/**
 * Shows an approval's rules, with a button that turns them into fields.
 * @param {string[]} offered
 * @returns {{view: HTMLElement, edited: () => string[] | undefined}} edited gives nothing until a rule has been changed
 */
function ruleEditor(offered) {
  const fields = offered.map((value) => element("textarea", { rows: 1, ariaLabel: "Rule", spellcheck: false, autocapitalize: "off", value }));
  const lead = "The rule, for the session or always in this workspace";
  const open = () => {
    view.replaceChildren(element("p", { className: "facts" }, `${lead}; * stands for any text:`), ...fields);
    for (const field of fields) {
      field.oninput = () => fit(field);
      fit(field);
    }
    const end = fields[0].value.replace(/\)$/, "").length;
    fields[0].focus();
    fields[0].setSelectionRange(end, end);
  };
  const edit = element("button", { ariaLabel: "Edit the rule", onclick: open }, "Edit");
  const view = element("div", { className: "rules" }, element("p", { className: "facts" }, `${lead}: ${offered.join(", ")}`), edit);
  const shown = fields.map(({ value }) => value); // a field changes the line ends of its text
  const edited = () => (fields.some(({ value }, i) => value !== shown[i]) ? fields.map(({ value }) => value) : undefined);
  return { view, edited };
}

/**
 * Focuses the button once the keyboard is idle. It never takes the focus from a field with text in it, nor from a
 * draft with files, which the user may be about to send with Enter.
 * @param {HTMLElement} button
 */
async function focusWhenIdle(button) {
  do await pause(lastKey + idleMilliseconds - performance.now());
  while (performance.now() - lastKey < idleMilliseconds);
  const active = document.activeElement;
  const field = active instanceof HTMLTextAreaElement || active instanceof HTMLInputElement ? active : undefined;
  const writing = field?.value || field?.form?.querySelector("#attachments li");
  if (!writing && !button.closest("dialog")?.contains(active)) button.focus();
}

/**
 * @param {Approval} approval
 * @returns {HTMLElement[]}
 */
function subject({ title, command, diff, text, files }) {
  const listed = (files ?? []).map((file) => `${file.name}  ${file.media_type}  ${formatSize(file.size)}`);
  const changes = diff ? diff.replace(/^--- .*\n\+\+\+ .*\n|\n$/g, "").split("\n") : [];
  const lines = [
    ...[command && `$ ${command}`, text, ...listed].filter(Boolean).map((line) => element("span", {}, line ?? "")),
    ...changes.map((line) => element("span", { className: line[0] === "+" ? "plus" : line[0] === "-" ? "minus" : "" }, line)),
  ];
  const details = element("pre", { tabIndex: 0, hidden: lines.length === 0 });
  // A diff can have more lines than a call can take arguments.
  for (const line of lines) details.append(line);
  return [element("p", { className: "heading" }, "Needs approval"), element("h2", {}, title), details];
}
