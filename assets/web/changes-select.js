/** @import { DiffLines, Range } from "./changes-lines.js" */

/**
 * Lets the user choose lines of a diff: with a click or a tap, a drag over the numbers, or Shift with a click or the arrows.
 * @param {DiffLines} lines
 * @param {(range: Range, extended: boolean) => void} chosen extended says that the range grew from the line chosen before
 */
export function chooseLines(lines, chosen) {
  const { table } = lines;
  /** @type {HTMLButtonElement | undefined} where a range begins */
  let anchor;
  /** @type {HTMLButtonElement | undefined} where a range ends, while it is being chosen */
  let end;
  let touched = false;

  const lineAt = (/** @type {EventTarget | null} */ target) => (target instanceof HTMLButtonElement && target.matches(".line") ? target : undefined);
  /** @param {HTMLButtonElement} [to] */
  const stretch = (to) => {
    end = to;
    lines.mark("choosing", anchor && end ? [lines.between(anchor, end)] : []);
  };

  table.onpointerdown = (event) => {
    touched = event.pointerType !== "mouse";
    const line = lineAt(event.target);
    stretch();
    if (!line || touched || event.button !== 0 || event.shiftKey) return;
    anchor = line;
    const dragging = new AbortController();
    const { signal } = dragging;
    const rowLine = (/** @type {EventTarget | null} */ target) => lineAt(target instanceof Element ? (target.closest("tr")?.querySelector(".line") ?? null) : null);
    table.addEventListener("pointerover", ({ target }) => stretch(rowLine(target) ?? end), { signal });
    const drop = () => {
      dragging.abort();
      const range = end && lines.between(line, end);
      stretch();
      if (range && range.first < range.last) chosen(range, false);
    };
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, drop, { signal });
  };

  table.onclick = (event) => {
    // A finger gets the whole line as its target. A mouse must still be able to select the code.
    const code = touched && event.target instanceof Element ? event.target.closest(".code") : null;
    const numbers = code?.previousElementSibling;
    const line = lineAt(event.target) ?? lineAt(numbers?.firstElementChild ?? numbers?.previousElementSibling?.firstElementChild ?? null);
    if (!line) return;
    const extended = event.shiftKey && !end && anchor !== undefined;
    if (!anchor || !(end || extended)) anchor = line;
    const range = lines.between(anchor, line);
    stretch();
    chosen(range, extended);
  };

  // The arrows move the focus after this handler has run, and the range follows the focus.
  table.onkeydown = (event) => {
    const line = lineAt(event.target);
    if (!line || event.key === "Shift" || event.key === "Enter" || event.key === " ") return;
    if (event.key === "Escape" && end) event.stopPropagation();
    if (!event.shiftKey || !["ArrowUp", "ArrowDown"].includes(event.key)) return stretch();
    if (!end) anchor = line;
    stretch(line);
  };
  table.addEventListener("focusin", ({ target }) => end && stretch(lineAt(target) ?? end));
  table.addEventListener("focusout", ({ relatedTarget }) => end && relatedTarget instanceof Node && !table.contains(relatedTarget) && stretch());
}
