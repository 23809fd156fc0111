// Shows the page's own status: the connection, the count of unread messages in a hidden tab, and fatal errors.

import { byID, element } from "../web/dom.js";

const labels = { online: "Online", reconnecting: "Reconnecting…", unavailable: "Unavailable" };
const title = document.title;
let unread = 0;

document.addEventListener("visibilitychange", () => {
  unread = 0;
  document.title = title;
});

/**
 * @param {keyof labels} state
 * @param {string} [advice]
 */
export function showState(state, advice = "") {
  if (!byID("trouble").hidden) return;
  byID("status").dataset.state = state;
  setText("status", labels[state]);
  setText("banner", advice);
}

/** @param {string} note goes below the last message */
export function showNote(note) {
  setText("note", note);
}

export function countUnread() {
  if (document.hidden) document.title = `(${++unread}) ${title}`;
}

/**
 * Replaces the chat with an error message, until a reload.
 * @param {string} heading
 * @param {string} advice
 */
export function showFatalError(heading, advice) {
  showState("unavailable");
  const again = element("button", { onclick: () => location.reload() }, "Reload");
  byID("trouble").hidden = false;
  byID("trouble").replaceChildren(element("h2", {}, heading), element("p", {}, advice), again);
  again.focus();
}

/**
 * Sets an element's text only if it has changed, since a screen reader would announce it again.
 * @param {string} id
 * @param {string} text
 */
function setText(id, text) {
  if (byID(id).textContent !== text) byID(id).textContent = text;
}
