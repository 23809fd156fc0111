// Remembers how far the user has read each session, for all of this page's tabs.

/** @import { Session } from "./rows.js" */

/** @returns {Record<string, number>} each session's last record that has been seen */
function seen() {
  return JSON.parse(localStorage.getItem("seen") ?? "{}");
}

/**
 * On the page's first visit, marks the existing sessions as seen. It also forgets the sessions that have gone.
 * @param {Session[]} sessions
 */
export function initSeen(sessions) {
  const [before, firstVisit] = [seen(), localStorage.getItem("seen") === null];
  const end = (/** @type {Session} */ { head = 0, last_result = 0, last_delivery = 0 }) => Math.max(head, last_result, last_delivery);
  localStorage.setItem("seen", JSON.stringify(Object.fromEntries(sessions.map((session) => [session.id, before[session.id] ?? (firstVisit ? end(session) : 0)]))));
}

/**
 * @param {string} session
 * @param {number} record
 */
export function markSeen(session, record) {
  const all = seen();
  if (record > (all[session] ?? 0)) localStorage.setItem("seen", JSON.stringify({ ...all, [session]: record }));
}

/**
 * @param {Session[]} sessions
 * @param {string} open the session that this tab shows
 * @returns {Map<string, "delivery" | "result">} what each session has that the user has not seen
 */
export function unseen(sessions, open) {
  const [all, unread] = [seen(), new Map()];
  for (const { id, last_result = 0, last_delivery = 0 } of sessions) {
    if (id === open && !document.hidden) continue;
    if (last_delivery > (all[id] ?? 0)) unread.set(id, "delivery");
    else if (last_result > (all[id] ?? 0)) unread.set(id, "result");
  }
  return unread;
}
