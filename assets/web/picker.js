import { modal } from "./dialog.js";
import { describe, element, icon, iconButton, loadStyles } from "./dom.js";

/**
 * @typedef {object} Item
 * @property {string} id
 * @property {string} name
 * @property {string} [aside] a few words at the end of the row
 * @property {string} [detail] a line below the name
 * @property {boolean} [current]
 * @property {boolean} [disabled]
 */

/**
 * @typedef {object} Picker
 * @property {string} title
 * @property {Item[]} items
 * @property {string} [search] the search field's placeholder; without one there is no field
 * @property {(typed: string) => Item | undefined} [custom] the item that stands for the typed text
 * @property {string} [empty] what to say if there are no items
 * @property {string} [locked] why nothing can be chosen
 * @property {Node | string} [foot]
 */

/** The most rows that are drawn at once. A search reaches the others. */
const maxRows = 200;

await loadStyles("picker.css");

/**
 * Shows a dialog with a heading and a button that closes it.
 * @param {string} className
 * @param {string} title
 * @param {...Node} content
 * @returns {HTMLDialogElement}
 */
export function sheet(className, title, ...content) {
  const close = iconButton("close", "Close", () => dialog.close());
  const dialog = modal(`sheet ${className}`, title, element("header", { role: "none" }, element("h2", {}, title), close), ...content);
  dialog.setAttribute("closedby", "any"); // a click on the backdrop closes it
  return dialog;
}

/**
 * Lets the user choose from a list. If choose fails, the dialog shows why.
 * @param {Picker} picker
 * @param {(id: string, dialog: HTMLDialogElement) => Promise<unknown>} choose
 */
export function pick({ title, items, search, custom, empty = "", locked, foot }, choose) {
  const field = element("input", { type: "text", ariaLabel: "Search", placeholder: search ?? "", spellcheck: false, autocapitalize: "off", autocomplete: "off" });
  const list = element("ul", { className: "items" });
  const remark = element("p", { className: "facts", role: "status" });
  const problem = element("p", { className: "problem", role: "alert" });
  const buttons = () => [...list.querySelectorAll("button")];
  field.hidden = !search || Boolean(locked) || (items.length === 0 && !custom);

  /** @param {Item} item */
  const take = async ({ id, disabled }) => {
    if (locked || disabled || list.ariaBusy) return;
    list.ariaBusy = "true";
    problem.replaceChildren();
    await choose(id, dialog).catch((error) => problem.replaceChildren(describe(error)));
    list.ariaBusy = null;
  };
  const draw = () => {
    const found = matching(items, field.value.trim(), custom);
    list.replaceChildren(...found.slice(0, maxRows).map((item) => row({ ...item, disabled: item.disabled || Boolean(locked) }, () => take(item))));
    // The list is one stop for Tab.
    (buttons().find((button) => button.ariaCurrent) ?? buttons()[0])?.setAttribute("tabindex", "0");
    if (found.length > maxRows) remark.textContent = `Search to find the other ${found.length - maxRows}.`;
    else if (found.length) remark.textContent = "";
    else remark.textContent = field.value ? "Nothing matches." : empty;
  };
  draw();
  field.oninput = () => {
    problem.replaceChildren();
    draw();
  };

  const reason = element("p", { className: "locked", hidden: !locked }, locked ?? "");
  const dialog = sheet("picker", title, reason, field, list, element("footer", { role: "none" }, remark, problem, foot ?? ""));
  dialog.onkeydown = (event) => {
    if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
    const rows = buttons();
    const at = rows.findIndex((button) => button === event.target);
    if (event.key === "ArrowDown") rows[at + 1]?.focus();
    else if (event.key === "ArrowUp") (rows[at - 1] ?? field).focus();
    else if (event.key === "Enter" && event.target === field) (field.value.trim() ? rows[0] : rows.find(({ tabIndex }) => tabIndex === 0))?.click();
    else if (at >= 0 && /^(\S|Backspace)$/u.test(event.key)) return field.focus(); // the key goes on to the field
    else return;
    event.preventDefault();
  };
  (field.hidden ? buttons().find(({ tabIndex }) => tabIndex === 0) : field)?.focus();
}

/**
 * Returns the items that have every typed word, an exact match first.
 * @param {Item[]} items
 * @param {string} typed
 * @param {Picker["custom"]} custom
 * @returns {Item[]}
 */
function matching(items, typed, custom) {
  const words = typed.toLowerCase().split(/\s+/);
  const found = items.filter(({ name }) => words.every((word) => name.toLowerCase().includes(word)));
  const exact = found.find(({ name }) => name === typed);
  if (exact) return [exact, ...found.filter((item) => item !== exact)];
  return found.concat(custom?.(typed) ?? []);
}

/**
 * @param {Item} item
 * @param {() => unknown} onclick
 * @returns {HTMLElement}
 */
function row({ name, aside, detail, current, disabled }, onclick) {
  const button = element("button", { tabIndex: -1, ariaCurrent: current ? "true" : null, ariaDisabled: disabled ? "true" : null, onclick });
  if (current) button.append(icon("check"));
  button.append(element("bdi", {}, name));
  if (aside) button.append(" ", element("small", { className: "aside" }, aside));
  if (detail) button.append(" ", element("small", { className: "detail" }, detail));
  return element("li", {}, button);
}
