// Moves the focus on from a question or an approval that has closed, in such a
// way that no key which was meant for it sends anything.

import { byID } from "./dom.js";

/** @type {HTMLElement | undefined} what was handed the focus, until the user types or clicks */
let receiver;
let enterIsStray = false;
/** Whether the last thing that the user did was to click a button, so that no Enter is on its way. */
let clickedButton = false;

/** @param {HTMLElement} field */
export function handOver(field) {
  field.focus();
  receiver = field;
  enterIsStray = !clickedButton;
}

/**
 * Gives the next question the focus, if the user has done nothing since the last one closed.
 * @param {HTMLElement} field
 */
export function passOn(field) {
  if (receiver !== document.activeElement) return;
  handOver(field);
  // An empty answer is refused anyway, so Enter is free to say so.
  enterIsStray = field.closest(".fields") !== null;
}

for (const type of ["input", "pointerdown"]) addEventListener(type, () => (receiver = undefined), { capture: true });
addEventListener("pointerdown", ({ target }) => (clickedButton = target instanceof HTMLButtonElement), { capture: true });

addEventListener(
  "keydown",
  (event) => {
    clickedButton = false;
    if (event.key !== "Enter" || event.shiftKey || event.target !== receiver || !enterIsStray) return;
    enterIsStray = false;
    event.preventDefault();
    event.stopPropagation();
    if (receiver instanceof HTMLTextAreaElement && receiver.id === "text" && receiver.value) {
      byID("composer-note").textContent = "Press Enter again to send this message.";
    }
  },
  { capture: true },
);
