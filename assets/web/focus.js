// Moves the focus away from a question or an approval that has closed. The user may be about to press Enter for
// that prompt, so the first Enter afterwards is ignored, and does not send something else.

import { byID } from "./dom.js";

/** @type {HTMLElement | undefined} the element that was given the focus, until the user types or clicks */
let receiver;
let ignoreEnter = false;
/** Whether the last thing that the user did was to click a button, so that no Enter is on its way. */
let clickedButton = false;

/** @param {HTMLElement} field */
export function moveFocus(field) {
  field.focus();
  receiver = field;
  ignoreEnter = !clickedButton;
}

/**
 * Gives the next question the focus, if the user has done nothing since the last one closed.
 * @param {HTMLElement} field
 */
export function focusNextQuestion(field) {
  if (receiver !== document.activeElement) return;
  moveFocus(field);
  // An empty answer is refused anyway, so outside a form's fields Enter need not be ignored.
  ignoreEnter = field.closest(".fields") !== null;
}

for (const type of ["input", "pointerdown"]) addEventListener(type, () => (receiver = undefined), { capture: true });
addEventListener("pointerdown", ({ target }) => (clickedButton = target instanceof HTMLButtonElement), { capture: true });

addEventListener(
  "keydown",
  (event) => {
    clickedButton = false;
    if (event.key !== "Enter" || event.shiftKey || event.target !== receiver || !ignoreEnter) return;
    ignoreEnter = false;
    event.preventDefault();
    event.stopPropagation();
    if (receiver instanceof HTMLTextAreaElement && receiver.id === "text" && receiver.value) {
      byID("composer-note").textContent = "Press Enter again to send this message.";
    }
  },
  { capture: true },
);
