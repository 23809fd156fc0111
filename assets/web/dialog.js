import { describe, element } from "./dom.js";

/**
 * Shows a modal dialog, which leaves the page when it closes.
 * @param {string} className
 * @param {string} label
 * @param {...Node} content
 * @returns {HTMLDialogElement}
 */
export function modal(className, label, ...content) {
  const dialog = element("dialog", { className, ariaLabel: label }, ...content);
  dialog.onclose = () => {
    dialog.remove();
    restoreCaret();
  };
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Chromium can give a text box its focus back without its caret, and what is typed then goes nowhere. */
function restoreCaret() {
  const box = document.activeElement;
  if (!(box instanceof HTMLTextAreaElement)) return;
  box.blur();
  box.focus({ preventScroll: true });
}

/**
 * Asks before an action, and stays open with the reason if the action fails.
 * Cancel has the focus, unless the content is a field.
 * @param {{title: string, content: Node, verb: string, tone: "primary" | "danger"}} wording
 * @param {() => Promise<unknown>} act
 * @returns {HTMLDialogElement}
 */
export function confirmAction({ title, content, verb, tone }, act) {
  const problem = element("p", { className: "problem", role: "alert" });
  const cancel = element("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const answers = element("div", { className: "answers" }, cancel, element("button", { className: tone }, verb));
  const form = element("form", {}, element("h2", {}, title), content, problem, answers);
  form.onsubmit = (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    act().then(
      () => dialog.close(),
      (error) => {
        form.ariaBusy = null;
        problem.replaceChildren(describe(error));
      },
    );
  };
  const dialog = modal("confirm", title, form);
  return dialog;
}
