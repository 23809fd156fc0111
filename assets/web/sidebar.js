import { call, remove, sessionPath } from "./api.js";
import { confirmAction } from "./dialog.js";
import { byID, describe, element, formatSize, iconButton } from "./dom.js";
import { setDrawer } from "./drawer.js";

/**
 * @typedef {object} Session
 * @property {string} id
 * @property {string} title
 * @property {string} used
 * @property {number} size
 * @property {"terminal" | "companion" | "headless"} [owner]
 * @property {"idle" | "working" | "waiting"} [state]
 * @property {string} [damage]
 * @property {string} [connector] set, with the conversation, on a visitor's session
 * @property {string} [conversation]
 */

const list = byID("sessions");
const owners = { terminal: "In a terminal", companion: "In the companion", headless: "In a script" };
const relative = new Intl.RelativeTimeFormat(undefined, { style: "short", numeric: "auto" });

/** The workspace's sessions, or its trash. */
export class Sidebar {
  #page;
  /** @type {Session[]} most recently used first */
  sessions = [];
  /** @type {Session[] | undefined} set while the trash is shown */
  #trash;
  #current = "";
  /** Counts listings, so that a slow one never replaces a later one. */
  #asked = 0;
  #listed = 0;

  /**
   * @param {object} page
   * @param {(session: string) => void} page.open "" when none is left
   * @param {() => void} page.listed called after each listing
   */
  constructor(page) {
    this.#page = page;
    byID("new-session").onclick = () => this.#attempt(() => this.create());
    byID("toggle-trash").onclick = () => this.#attempt(async () => (this.#trash = this.#trash ? undefined : await call("api/sessions?trash")));
  }

  /** The user's own session that was used last, or "". */
  get latest() {
    return this.sessions.find(({ connector }) => !connector)?.id ?? "";
  }

  async refresh() {
    const turn = ++this.#asked;
    const [sessions, trash] = await Promise.all([call("api/sessions"), this.#trash && call("api/sessions?trash")]);
    if (turn < this.#listed) return;
    this.#listed = turn;
    this.sessions = sessions;
    if (this.#trash && trash) this.#trash = trash;
    this.#render();
    this.#page.listed();
  }

  /** Makes a session and opens it. */
  async create() {
    /** @type {Session} */
    const session = await call("api/sessions", {});
    this.#trash = undefined;
    this.#open(session.id);
  }

  /** @param {string} session */
  mark(session) {
    this.#current = session;
    this.#render();
  }

  /** @param {string} session */
  #open(session) {
    this.#page.open(session);
    setDrawer(false);
    byID("text").focus();
  }

  /** @param {() => Promise<unknown>} action */
  async #attempt(action) {
    byID("sidebar-problem").textContent = "";
    try {
      await action();
      await this.refresh();
    } catch (error) {
      byID("sidebar-problem").textContent = describe(error);
    }
  }

  /** A row that has not changed stays, so that a listing disturbs neither the focus nor a click. */
  #render() {
    byID("list-heading").textContent = this.#trash ? "Trash" : "Sessions";
    byID("toggle-trash").ariaPressed = String(Boolean(this.#trash));
    const active = document.activeElement;
    const focused = list.contains(active) ? active?.closest("li")?.dataset.session : undefined;
    const old = new Map([...list.querySelectorAll("li")].map((row) => [row.outerHTML, row]));
    const made = (this.#trash ?? this.sessions).map((session) => this.#row(session));
    if (made.length === 0) made.push(element("li", { className: "none" }, this.#trash ? "The trash is empty." : "No sessions yet."));
    const rows = new Set(made.map((row) => old.get(row.outerHTML) ?? row));
    for (const row of old.values()) if (!rows.has(row)) row.remove();
    let next = list.firstElementChild;
    for (const row of rows) {
      if (row === next) next = row.nextElementSibling;
      else list.insertBefore(row, next);
    }
    if (focused && document.activeElement !== active) {
      ([...rows].find((row) => row.dataset.session === focused)?.querySelector("button") ?? byID("toggle-trash")).focus();
    }
  }

  /**
   * @param {Session} session
   * @returns {HTMLLIElement}
   */
  #row(session) {
    const { id, owner, damage } = session;
    const title = titleOf(session);
    const facts = element("small", {}, ago(session.used));
    if (session.connector) facts.append(element("span", { className: "visitor", title: session.conversation }, `Visitor (${session.connector})`));
    if (damage) facts.append(element("span", { className: "damaged", title: damage }, "Damaged"));
    else if (session.state === "waiting") facts.append(element("span", { className: "owner waiting" }, "Needs you"));
    else if (owner && !session.connector) facts.append(element("span", { className: "owner" }, owners[owner]));
    const label = [element("bdi", { title }, title), facts];
    const row = element("li");
    row.dataset.session = id;
    if (this.#trash) {
      facts.append(` · ${formatSize(session.size)}`);
      row.append(
        element("div", { className: "label" }, ...label),
        iconButton("restore", `Restore ${title}`, () => this.#attempt(() => call(sessionPath(id), { trashed: false }, "PATCH"))),
        iconButton("close", `Delete ${title} for ever`, () => this.#purge(session)),
      );
    } else {
      row.append(
        element("button", { className: "label", ariaCurrent: id === this.#current ? "page" : null, onclick: () => this.#open(id) }, ...label),
        iconButton("pencil", `Rename ${title}`, () => this.#rename(session)),
        iconButton("trash", `Move ${title} to the trash`, () => this.#attempt(() => this.#discard(id))),
      );
    }
    return row;
  }

  /** @param {Session} session */
  #rename({ id, title }) {
    const field = element("input", { type: "text", value: title, ariaLabel: "Title", required: true });
    confirmAction({ title: "Rename the session", content: field, verb: "Rename", tone: "primary" }, async () => {
      await call(sessionPath(id), { title: field.value }, "PATCH");
      await this.refresh();
    });
    field.select();
  }

  /** @param {string} id */
  async #discard(id) {
    await call(sessionPath(id), { trashed: true }, "PATCH");
    await this.refresh();
    if (id === this.#current) this.#page.open(this.latest);
  }

  /** @param {Session} session */
  #purge(session) {
    const content = element("p", {}, element("bdi", {}, `“${titleOf(session)}”`), " and its media will be deleted. This cannot be undone.");
    confirmAction({ title: "Delete this session?", content, verb: "Delete for ever", tone: "danger" }, async () => {
      await remove(sessionPath(session.id));
      await this.refresh();
    });
  }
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
