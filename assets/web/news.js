// Remembers how far the user has read each session, for all of this page's tabs.

/** @import { Session } from "./rows.js" */

/** @returns {Record<string, number>} each session's last record that has been seen */
function seen() {
  return JSON.parse(localStorage.getItem("seen") ?? "{}");
}

/**
 * Takes the sessions that were there before this page first opened to have been
 * seen, and forgets those that have gone.
 * @param {Session[]} sessions
 */
export function startReading(sessions) {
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
  const [all, news] = [seen(), new Map()];
  for (const { id, last_result = 0, last_delivery = 0 } of sessions) {
    if (id === open && !document.hidden) continue;
    if (last_delivery > (all[id] ?? 0)) news.set(id, "delivery");
    else if (last_result > (all[id] ?? 0)) news.set(id, "result");
  }
  return news;
}
