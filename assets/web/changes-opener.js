// The ways into the Changes view. The view's own modules and styles load when it is first opened.

import { byID, element, loadStyles } from "./dom.js";

/** @import { Changes } from "./changes.js" */

const toggle = byID("toggle-changes");

/**
 * Adds a button to the last line of each turn that changed files.
 * @param {DocumentFragment} content
 */
export function addChangesButtons(content) {
  for (const line of content.querySelectorAll(".entry[data-turn]")) {
    const button = element("button", { className: "link" }, "Review changes");
    button.onclick = () => button.dispatchEvent(new CustomEvent("review", { bubbles: true, detail: line.getAttribute("data-turn") }));
    line.append(button);
  }
}

/** Opens and closes one session's Changes view. */
export class ChangesOpener {
  #session;
  #hooks;
  /** @type {Changes | undefined} */
  #view;
  #wanted = false;
  #listening = new AbortController();

  /**
   * @param {string} session
   * @param {{opening(): void, sent(): void}} hooks
   */
  constructor(session, hooks) {
    this.#session = session;
    this.#hooks = hooks;
    const { signal } = this.#listening;
    toggle.hidden = !session;
    toggle.addEventListener("click", () => (this.#wanted ? this.close() : this.#open("", toggle)), { signal });
    byID("toggle-gallery").addEventListener("click", () => this.close(), { signal });
    /** @param {Event} event */
    const review = (event) => this.#open(/** @type {CustomEvent<string>} */ (event).detail, /** @type {HTMLElement} */ (event.target));
    byID("entries").addEventListener("review", review, { signal });
  }

  /** Brings an open view up to date. */
  refresh() {
    if (this.#wanted) this.#view?.refresh();
  }

  close() {
    this.#setWanted(false);
    this.#view?.close();
  }

  /** Closes the view for good, since the page is leaving the session. */
  leave() {
    this.close();
    this.#listening.abort();
  }

  /** @param {boolean} wanted */
  #setWanted(wanted) {
    this.#wanted = wanted;
    toggle.ariaPressed = String(wanted);
  }

  /**
   * @param {string} turn "" for the whole session
   * @param {HTMLElement} opener gets the focus back
   */
  async #open(turn, opener) {
    this.#setWanted(true);
    const loaded = await Promise.all([import("./changes.js"), loadStyles("diff.css"), loadStyles("changes.css")]).catch(() => undefined);
    if (!loaded) return this.close(); // The bar already says that the server cannot be reached.
    if (!this.#wanted) return;
    this.#hooks.opening();
    this.#view ??= new loaded[0].Changes(this.#session);
    this.#view.open(turn, (sent) => {
      this.close();
      (opener.isConnected && !sent ? opener : toggle).focus();
      if (sent) this.#hooks.sent();
    });
  }
}
