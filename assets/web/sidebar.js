import { call, remove, sessionPath } from "./api.js";
import { confirmAction } from "./dialog.js";
import { byID, describe, element } from "./dom.js";
import { forgetMarks } from "./mark-storage.js";
import { setDrawer } from "./drawer.js";
import { initSeen, unseen } from "./unread.js";
import { Rows, titleOf } from "./rows.js";

/** @import { Session } from "./rows.js" */

/** The workspace's sessions, or its trash. */
export class Sidebar {
  #page;
  #rows;
  /** @type {Session[]} most recently used first */
  sessions = [];
  /** @type {Session[]} listed only while it is shown, or while Undo is offered */
  #trash = [];
  #showsTrash = false;
  /** @type {{id: string, wasOpen: boolean} | undefined} the session that Undo takes out of the trash */
  #undoable;
  #current = "";
  /** Counts listings, so that a slow one never replaces a later one. */
  #requested = 0;
  #listed = 0;
  /** @type {Promise<void> | undefined} */
  #creating;

  /**
   * @param {object} page
   * @param {(session: string) => void} page.open "" when none is left
   * @param {() => void} page.listed called after each listing
   * @param {(made: Promise<void>) => void} page.creating called when New session is pressed
   */
  constructor(page) {
    this.#page = page;
    this.#rows = new Rows({
      open: (id) => this.#open(id),
      rename: (id) => this.#rename(id),
      trash: (id) => this.#attempt(() => this.#trashOrAsk(id)),
      restore: (id) => this.#attempt(() => call(sessionPath(id), { trashed: false }, "PATCH")),
      purge: (id) => this.#purge(id),
    });
    byID("new-session").onclick = () => {
      const made = this.create();
      page.creating(made);
      this.#attempt(() => made);
    };
    byID("toggle-trash").onclick = () => this.#attempt(async () => (this.#showsTrash = !this.#showsTrash));
    byID("undo").onclick = () => this.#attempt(() => this.#undo());
  }

  /** The user's own session that was last used or written in, or "". */
  get latest() {
    const touched = (/** @type {Session} */ { used, drafted }) => Math.max(Date.parse(used), Date.parse(drafted ?? used));
    return this.sessions.filter(({ connector }) => !connector).sort((a, b) => touched(b) - touched(a))[0]?.id ?? "";
  }

  /** What each session has that the user has not seen. */
  get unread() {
    return unseen(this.sessions, this.#current);
  }

  async refresh() {
    const [listing, undoable] = [++this.#requested, this.#undoable];
    const [sessions, trash] = await Promise.all([call("api/sessions?activity"), (this.#showsTrash || undoable) && call("api/sessions?trash")]);
    if (listing < this.#listed) return;
    if (this.#listed === 0) initSeen(sessions);
    this.#listed = listing;
    this.sessions = sessions;
    if (trash) this.#trash = trash;
    if (undoable === this.#undoable && !this.#trash.some(({ id }) => id === undoable?.id)) this.#undoable = undefined;
    this.#render();
    this.#page.listed();
  }

  /** Whether a session is being made. */
  get creating() {
    return this.#creating !== undefined;
  }

  /** Makes a session and opens it. Calls made meanwhile share that session. */
  create() {
    const open = (/** @type {Session} */ { id }) => {
      this.#showsTrash = false;
      this.#open(id);
    };
    return (this.#creating ??= call("api/sessions", {}).then(open).finally(() => (this.#creating = undefined)));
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

  #render() {
    const inTrash = this.#showsTrash;
    byID("list-heading").textContent = inTrash ? "Trash" : "Sessions";
    byID("toggle-trash").ariaPressed = String(inTrash);
    this.#rows.show(inTrash ? this.#trash : this.sessions, { inTrash, current: this.#current, unread: this.unread });
    if (!this.#undoable && document.activeElement === byID("undo")) this.#rows.focus();
    byID("trashed").hidden = !this.#undoable;
  }

  /** @param {string} id */
  #find(id) {
    return [...this.sessions, ...this.#trash].find((session) => session.id === id);
  }

  /**
   * Confirms an action on a row. If the action removes the row, the focus goes to its neighbour.
   * @param {Parameters<typeof confirmAction>[0]} wording
   * @param {() => Promise<unknown>} act
   */
  #confirm(wording, act) {
    const opener = document.activeElement;
    const dialog = confirmAction(wording, () => act().then(() => this.refresh()));
    dialog.addEventListener("close", () => opener?.isConnected || this.#rows.focus());
  }

  /** @param {string} id */
  #rename(id) {
    const field = element("input", { type: "text", value: this.#find(id)?.title ?? "", ariaLabel: "Title", required: true });
    this.#confirm({ title: "Rename the session", content: field, verb: "Rename", tone: "primary" }, () => call(sessionPath(id), { title: field.value }, "PATCH"));
    field.select();
  }

  /** @param {string} id */
  async #trashOrAsk(id) {
    await this.refresh(); // a run may have begun since the last listing
    const session = this.#find(id);
    if (!session?.state || session.state === "idle") return this.#moveToTrash(id);
    if (document.querySelector("dialog.confirm")) return;
    const content = element("p", {}, element("bdi", {}, `“${titleOf(session)}”`), " is still running. Moving it to the trash stops it.");
    this.#confirm({ title: "Stop this session?", content, verb: "Stop and trash", tone: "danger" }, () => this.#moveToTrash(id));
  }

  /** @param {string} id */
  async #moveToTrash(id) {
    await call(sessionPath(id), { trashed: true }, "PATCH");
    this.#undoable = { id, wasOpen: id === this.#current };
    await this.refresh();
    if (id === this.#current) this.#page.open(this.latest);
  }

  async #undo() {
    if (!this.#undoable) return;
    const { id, wasOpen } = this.#undoable;
    await call(sessionPath(id), { trashed: false }, "PATCH");
    if (wasOpen) this.#page.open(id);
  }

  /** @param {string} id */
  #purge(id) {
    const session = this.#find(id);
    if (!session) return;
    const content = element("p", {}, element("bdi", {}, `“${titleOf(session)}”`), " and its media will be deleted. This cannot be undone.");
    this.#confirm({ title: "Delete this session?", content, verb: "Delete for ever", tone: "danger" }, () => remove(sessionPath(id)).then(() => forgetMarks(id)));
  }
}
