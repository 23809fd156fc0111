// The rows of the sidebar. The whole list is one stop for Tab, and the arrow keys move within it.

import { byID, element, formatSize, iconButton } from "./dom.js";

/**
 * @typedef {object} Session
 * @property {string} id
 * @property {string} title
 * @property {string} used
 * @property {number} size
 * @property {"terminal" | "companion" | "headless" | "background" | "editor"} [owner]
 * @property {"idle" | "working" | "waiting"} [state]
 * @property {string} [ended] how its last run ended
 * @property {number} [head] its last record
 * @property {number} [last_result]
 * @property {number} [last_delivery]
 * @property {string} [drafted] when its draft was saved, if it has one
 * @property {string} [damage]
 * @property {string} [newer] why it needs a later version of agent
 * @property {string} [connector] set, with the conversation, on a visitor's session
 * @property {string} [conversation]
 * @property {string} [worktree] the name of its worktree
 */

/** @typedef {Record<"open" | "rename" | "trash" | "restore" | "purge", (id: string) => unknown>} Actions */

const list = byID("sessions");
const owners = { terminal: "In a terminal", background: "In a terminal", companion: "In the companion", headless: "In a script", editor: "In an editor" };
/** @type {Record<string, string>} */
const endings = { completed: "Done", blocked: "Blocked", interrupted: "Interrupted" };
const relative = new Intl.RelativeTimeFormat(undefined, { style: "short", numeric: "auto" });

export class Rows {
  #actions;
  /** @type {Map<string, HTMLLIElement>} */
  #rows = new Map();
  #none = element("li", { className: "none" });
  /** Where the focus last was in the list. */
  #place = { row: 0, column: 0 };

  /** @param {Actions} actions */
  constructor(actions) {
    this.#actions = actions;
    list.onkeydown = (event) => this.#move(event);
    list.addEventListener("focusin", () => this.#setTabStop());
  }

  /**
   * Changes rows in place, so that a listing disturbs neither the focus nor a click.
   * @param {Session[]} sessions
   * @param {{inTrash: boolean, current: string, unread: Map<string, string>}} state
   */
  show(sessions, { inTrash, current, unread }) {
    const active = document.activeElement;
    const hadFocus = active instanceof HTMLElement && list.contains(active);
    const old = this.#rows;
    this.#rows = new Map();
    for (const session of sessions) {
      const key = `${inTrash} ${session.id}`;
      const row = old.get(key) ?? this.#newRow(session.id, inTrash);
      fill(row, session, { inTrash, isCurrent: !inTrash && session.id === current, isNew: unread.has(session.id) });
      this.#rows.set(key, row);
    }
    this.#none.textContent = inTrash ? "The trash is empty." : "No sessions yet.";
    const rows = new Set(sessions.length ? this.#rows.values() : [this.#none]);
    for (const row of [...list.querySelectorAll("li")]) if (!rows.has(row)) row.remove();
    let next = list.firstElementChild;
    for (const row of rows) {
      if (row === next) next = row.nextElementSibling;
      else list.insertBefore(row, next);
    }
    if (hadFocus && active.isConnected) active.focus({ preventScroll: active === document.activeElement });
    else if (hadFocus) this.focus();
    this.#setTabStop();
  }

  /** Puts the focus on the row that is now where the focus last was. */
  focus() {
    (this.#buttonAt(this.#place.row, 0) ?? byID("toggle-trash")).focus();
  }

  /**
   * @param {string} id
   * @param {boolean} inTrash
   */
  #newRow(id, inTrash) {
    const { open, rename, trash, restore, purge } = this.#actions;
    const row = inTrash
      ? element("li", {}, element("div", { className: "label" }), iconButton("restore", "", () => restore(id)), iconButton("close", "", () => purge(id)))
      : element("li", {}, element("button", { className: "label", onclick: () => open(id) }), iconButton("pencil", "", () => rename(id)), iconButton("trash", "", () => trash(id)));
    row.dataset.session = id;
    row.querySelector("button")?.setAttribute("aria-describedby", "list-keys");
    return row;
  }

  /**
   * @param {number} row
   * @param {number} column
   * @returns {HTMLButtonElement | undefined} the nearest that there is
   */
  #buttonAt(row, column) {
    const within = (/** @type {number} */ index, /** @type {number} */ length) => Math.max(0, Math.min(index, length - 1));
    const buttons = [...([...this.#rows.values()][within(row, this.#rows.size)]?.querySelectorAll("button") ?? [])];
    return buttons[within(column, buttons.length)];
  }

  /** The stop is the focused button, or else the open session's row, or else the first. */
  #setTabStop() {
    const buttons = [...list.querySelectorAll("button")];
    const focused = buttons.find((button) => button === document.activeElement);
    const stop = focused ?? buttons.find((button) => button.ariaCurrent) ?? buttons[0];
    for (const button of buttons) button.tabIndex = button === stop ? 0 : -1;
    const row = focused?.closest("li");
    if (focused && row) this.#place = { row: [...list.children].indexOf(row), column: [...row.querySelectorAll("button")].indexOf(focused) };
  }

  /** @param {KeyboardEvent} event */
  #move(event) {
    const { row, column } = this.#place;
    /** @type {Record<string, [number, number] | undefined>} */
    const targets = { ArrowUp: [row - 1, 0], ArrowDown: [row + 1, 0], Home: [0, 0], End: [Infinity, 0], ArrowLeft: [row, column - 1], ArrowRight: [row, column + 1] };
    const target = targets[event.key];
    if (!target || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    this.#buttonAt(...target)?.focus();
  }
}

/**
 * @param {HTMLLIElement} row
 * @param {Session} session
 * @param {{inTrash: boolean, isCurrent: boolean, isNew: boolean}} state
 */
function fill(row, session, { inTrash, isCurrent, isNew }) {
  const title = titleOf(session);
  const facts = element("small", {}, ago(session.used));
  const mark = (/** @type {string} */ className, /** @type {string} */ text, title = "") => facts.append(element("span", { className, title }, text));
  const idle = (session.state ?? "idle") === "idle";
  if (isNew) mark("new", "New");
  if (session.connector) mark("visitor", `Visitor (${session.connector})`, session.conversation);
  if (session.damage) mark("damaged", "Damaged", session.damage);
  else if (session.newer) mark("damaged", "Needs an upgrade", session.newer);
  else if (session.state === "waiting") mark("owner waiting", "Needs you");
  else if (idle && session.ended === "failed") mark("failed", "Failed");
  else if (!isCurrent && !idle) mark("owner working", "Working"); // The header has the open session's state.
  else if (!isCurrent && session.ended) mark(session.ended, endings[session.ended]);
  const isRemarkable = session.state === "waiting" || (idle && session.ended === "failed");
  if (session.owner && !session.connector && !isRemarkable) mark("owner", owners[session.owner]);
  if (session.worktree) mark("worktree", `Worktree ${session.worktree}`);
  if (session.drafted && !isCurrent) mark("drafted", "Draft");
  if (inTrash) facts.append(` · ${formatSize(session.size)}`);

  const [label, ...tools] = /** @type {HTMLElement[]} */ ([...row.children]);
  const content = [element("bdi", { title }, title), facts];
  if (label.innerHTML !== content.map((node) => node.outerHTML).join("")) label.replaceChildren(...content);
  label.ariaCurrent = isCurrent ? "page" : null;
  const names = inTrash ? [`Restore ${title}`, `Delete ${title} for ever`] : [`Rename ${title}`, `Move ${title} to the trash`];
  tools.forEach((tool, i) => (tool.title = tool.ariaLabel = names[i]));
}

/**
 * @param {Session} session
 * @returns {string}
 */
export function titleOf(session) {
  return session.title || "Untitled session";
}

/**
 * @param {string} time
 * @returns {string}
 */
function ago(time) {
  const minutes = (Date.now() - Date.parse(time)) / 60_000;
  if (!(minutes >= 1)) return "just now";
  if (minutes < 60) return relative.format(-Math.floor(minutes), "minute");
  if (minutes < 24 * 60) return relative.format(-Math.floor(minutes / 60), "hour");
  return new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });
}
