// What the page says of itself: its connection, news in a hidden tab, and why it cannot go on.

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
  say("status", labels[state]);
  say("banner", advice);
}

/** @param {string} note goes below the last message */
export function showNote(note) {
  say("note", note);
}

export function countUnread() {
  if (document.hidden) document.title = `(${++unread}) ${title}`;
}

/**
 * Takes the place of the chat, until a reload.
 * @param {string} heading
 * @param {string} advice
 */
export function showTrouble(heading, advice) {
  showState("unavailable");
  const again = element("button", { onclick: () => location.reload() }, "Reload");
  byID("trouble").hidden = false;
  byID("trouble").replaceChildren(element("h2", {}, heading), element("p", {}, advice), again);
  again.focus();
}

/**
 * Leaves the same words alone, which a screen reader would say again.
 * @param {string} id
 * @param {string} text
 */
function say(id, text) {
  if (byID(id).textContent !== text) byID(id).textContent = text;
}
