import { byID, fit, submitOnEnter } from "../web/dom.js";
import { load, save } from "./kept.js";

const box = /** @type {HTMLTextAreaElement} */ (byID("text"));
const usualPlaceholder = box.placeholder;
const maxCharacters = 8000;
/** The count appears when this few characters are left. */
const countThreshold = 500;

/**
 * Sets up the composer, with the draft that a reload has left.
 * @param {(text: string) => void} send
 */
export function setUpComposer(send) {
  box.value ||= load("draft") ?? "";
  box.oninput = changed;
  submitOnEnter(box);
  addEventListener("resize", () => fit(box));
  // A tap on Send leaves the focus in the box, so that a phone's keyboard stays open.
  byID("send").onmousedown = (event) => event.preventDefault();
  byID("composer").onsubmit = (event) => {
    event.preventDefault();
    if (byID("send").ariaDisabled === "true") return;
    send(box.value.trim());
    box.value = "";
    changed();
  };
  changed();
  if (!matchMedia("(pointer: coarse)").matches) box.focus();
}

/**
 * Puts a message back in the composer, before whatever has been written since.
 * @param {string} text
 * @param {boolean} [focus]
 */
export function restoreText(text, focus = true) {
  box.value = [text, box.value].filter(Boolean).join("\n");
  if (focus) box.focus();
  changed();
}

/** @param {boolean} expected whether the next message answers a question */
export function expectAnswer(expected) {
  box.placeholder = expected ? "Write your answer" : usualPlaceholder;
}

/** Updates the character count and saves the draft. Text that is too long is not cut: the visitor shortens it. */
function changed() {
  const { length } = [...box.value.trim()];
  const over = length > maxCharacters;
  const count = `${length.toLocaleString("en")} of ${maxCharacters.toLocaleString("en")} characters`;
  byID("length").textContent = over ? `Too long to send: ${count}` : length >= maxCharacters - countThreshold ? count : "";
  box.ariaInvalid = String(over);
  byID("send").ariaDisabled = String(over || length === 0);
  save("draft", box.value);
  fit(box);
}
