import { byID, element } from "./dom.js";

/** @typedef {{state: "idle" | "working" | "waiting", ended?: string, asks_visitor?: boolean, compacting?: boolean}} Run */

const labels = {
  connecting: "Connecting",
  reconnecting: "Reconnecting",
  expired: "Signed out",
  unavailable: "Unavailable",
  idle: "Idle",
  working: "Working",
  compacting: "Compacting",
  waiting: "Waiting for you",
  asking: "Waiting for the visitor",
  done: "Done",
  failed: "Failed",
  blocked: "Blocked",
  interrupted: "Stopped",
};

/** @type {keyof labels} */
let state = "connecting";
let title = "";
/** Whether this tab has seen the session run, so that idle means done. */
let ran = false;
/** @type {string | undefined} what the open session has that the user has not seen */
let unseen;
/** How many other sessions have something new. */
let unseenElsewhere = 0;
/** @type {Run | undefined} the last that was shown of the open session */
let lastRun;
let compacting = false;
let restart = "agent companion";
let explained = "";

/** @param {boolean} demo whether the page shows the demo, which is restarted with a different command */
export function setDemo(demo) {
  restart = demo ? "agent companion --demo" : "agent companion";
}

/**
 * Records which sessions have unread updates. The next call of showTitle displays them.
 * @param {Map<string, string>} unread by session
 * @param {string} open
 */
export function setUnread(unread, open) {
  unseen = unread.get(open);
  unseenElsewhere = unread.size - (unseen ? 1 : 0);
  // A run that began and ended between two polls has left its result.
  ran ||= unseen === "result";
}

/** Forgets what was seen of the last session. */
export function showConnecting() {
  ran = false;
  lastRun = undefined;
  show("connecting");
}

/** @param {Run} run */
export function showRun(run) {
  lastRun = run;
  const { state: now, ended, asks_visitor: asking } = run;
  ran ||= now !== "idle";
  if (asking) show("asking");
  else if (now !== "idle") show(now);
  else if (compacting) show("compacting");
  else if (ended === "failed" || ended === "blocked" || ended === "interrupted") show(ended);
  else show(ran ? "done" : "idle");
}

/** @param {boolean} now whether the session is being compacted */
export function setCompacting(now) {
  if (now === compacting) return;
  compacting = now;
  if (lastRun) showRun(lastRun);
}

export function showReconnecting() {
  if (state === "reconnecting") return;
  show("reconnecting");
  byID("banner").append("The connection is lost, and this page keeps trying. If the agent has stopped, run ", command(), " for a new link.");
}

export function showExpired() {
  show("expired");
  explain("This link has expired", "For a new one, press Ctrl+O in the terminal or run ", command(), ".");
}

/** @param {string} reason */
export function showUnavailable(reason) {
  if (state === "unavailable" && reason === explained) return;
  explained = reason;
  show("unavailable");
  explain("This session cannot be shown", reason, element("br"), "Choose another from the list, or start a new one.");
}

/** @param {string} session its title, or "" */
export function showTitle(session) {
  title = session;
  if (byID("title").textContent !== (title || "agent")) byID("title").textContent = title || "agent";
  const parts = [unseen === "delivery" && "New delivery", state !== "idle" && labels[state], unseen === "result" && "New", title, "agent"];
  document.title = (unseenElsewhere ? `(${unseenElsewhere}) ` : "") + parts.filter(Boolean).join(" · ");
}

/** @param {keyof labels} next */
function show(next) {
  if (next === state) return;
  state = byID("status").dataset.state = document.body.dataset.state = next;
  byID("status").textContent = labels[state];
  byID("banner").replaceChildren();
  byID("trouble").hidden = true;
  showTitle(title);
}

/**
 * @param {string} heading
 * @param {...(Node | string)} advice
 */
function explain(heading, ...advice) {
  byID("trouble").hidden = false;
  byID("trouble").replaceChildren(element("h2", {}, heading), element("p", {}, ...advice));
}

function command() {
  return element("code", {}, restart);
}
