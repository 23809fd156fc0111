import { byID, fit, submitOnEnter } from "../web/dom.js";
import { keep, recall } from "./kept.js";

const box = /** @type {HTMLTextAreaElement} */ (byID("text"));
const usualPlaceholder = box.placeholder;
const maxCharacters = 8000;
/** The count appears when this few characters are left. */
const fewCharacters = 500;

/**
 * Sets up the composer, with the draft that a reload has left.
 * @param {(text: string) => void} send
 */
export function startWriting(send) {
  box.value ||= recall("draft") ?? "";
  box.oninput = changed;
  submitOnEnter(box);
  addEventListener("resize", () => fit(box));
  // A tap on Send leaves the focus in the box, and so a phone's keyboard up.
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
 * Puts a message back, before whatever has been written since.
 * @param {string} text
 * @param {boolean} [focus]
 */
export function rewrite(text, focus = true) {
  box.value = [text, box.value].filter(Boolean).join("\n");
  if (focus) box.focus();
  changed();
}

/** @param {boolean} expected whether the next message answers a question */
export function expectAnswer(expected) {
  box.placeholder = expected ? "Write your answer" : usualPlaceholder;
}

/** A text that is too long is kept whole, for its writer to shorten. */
function changed() {
  const { length } = [...box.value.trim()];
  const over = length > maxCharacters;
  const count = `${length.toLocaleString("en")} of ${maxCharacters.toLocaleString("en")} characters`;
  byID("length").textContent = over ? `Too long to send: ${count}` : length >= maxCharacters - fewCharacters ? count : "";
  box.ariaInvalid = String(over);
  byID("send").ariaDisabled = String(over || length === 0);
  keep("draft", box.value);
  fit(box);
}
