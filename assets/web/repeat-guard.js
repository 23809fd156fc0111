// Ignores the second click of a double click, and the repeats of a held Enter or Escape, on the whole page.
//
// A click often removes its control, and another control takes its place: the next
// question's Yes, the next row's trash icon. The second click of a double click,
// or a key that is still held, would then act on something that nobody has read.

const controls = "button, a[href], input, select, summary, label";
/** Controls that are made to be clicked several times in a row. */
const repeatable = "input, select, summary, [data-repeatable]";

/** A touch screen may not count its taps, so a click this soon and this near also counts as a second one. */
const doubleClickMilliseconds = 500;
const doubleClickPixels = 12;

/** @type {{control?: Element, x: number, y: number, time: number}} the last click that went through */
let first = { x: 0, y: 0, time: -Infinity };

/**
 * @param {MouseEvent} event
 * @returns {Element | undefined} the control that the event is for
 */
function controlOf({ target }) {
  const control = target instanceof Element ? target.closest(controls) : null;
  return (control instanceof HTMLLabelElement ? control.control : control) ?? undefined;
}

/** @param {MouseEvent} event */
function isSecondClick({ detail, clientX, clientY, timeStamp }) {
  const near = Math.hypot(clientX - first.x, clientY - first.y) <= doubleClickPixels;
  return detail > 1 || (near && timeStamp - first.time < doubleClickMilliseconds);
}

/**
 * Reports whether a click is on a prompt that has only just replaced the answered one, and so cannot have been
 * read.
 * @param {Element} control
 * @param {MouseEvent} event
 */
function answersUnreadPrompt(control, { timeStamp }) {
  return control.closest(".asking, .approving") !== null && first.control?.isConnected === false && timeStamp - first.time < doubleClickMilliseconds;
}

/** @param {Event} event */
function ignore(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** @param {MouseEvent} event */
function guardClick(event) {
  if (event.detail === 0) return; // a key or a script made this click
  const control = controlOf(event);
  const mayRepeat = control === first.control && control?.matches(repeatable);
  if (control && ((isSecondClick(event) && !mayRepeat) || answersUnreadPrompt(control, event))) ignore(event);
  else if (event.type === "click") first = { control, x: event.clientX, y: event.clientY, time: event.timeStamp };
}

/** @param {KeyboardEvent} event */
function guardKey(event) {
  if (event.repeat && (event.key === "Escape" || (event.key === "Enter" && !event.shiftKey))) ignore(event);
}

// mousedown is guarded too, since it would give the new control the focus.
addEventListener("mousedown", guardClick, { capture: true });
addEventListener("click", guardClick, { capture: true });
addEventListener("keydown", guardKey, { capture: true });
