import { byID, element } from "./dom.js";

/** @typedef {{state: "idle" | "working" | "waiting", ended?: string, asks_visitor?: boolean}} Run */

const labels = {
  connecting: "Connecting",
  reconnecting: "Reconnecting",
  expired: "Signed out",
  unavailable: "Unavailable",
  idle: "Idle",
  working: "Working",
  waiting: "Waiting for you",
  asking: "Waiting for the visitor",
  done: "Done",
  failed: "Failed",
  interrupted: "Stopped",
};

/** @type {keyof labels} */
let state = "connecting";
let title = "";
/** Whether this tab has seen the session run, so that idle means done. */
let ran = false;

/** Forgets what was seen of the last session. */
export function showConnecting() {
  ran = false;
  show("connecting");
}

/** @param {Run} run */
export function showRun({ state: now, ended, asks_visitor: asking }) {
  ran ||= now !== "idle";
  if (asking) show("asking");
  else if (now !== "idle" || !ran) show(now);
  else show(ended === "failed" || ended === "interrupted" ? ended : "done");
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
  if (state === "unavailable") return;
  show("unavailable");
  explain("This session cannot be shown", reason, element("br"), "Choose another from the list, or start a new one.");
}

/** @param {string} session its title, or "" */
export function showTitle(session) {
  title = session;
  if (byID("title").textContent !== (title || "agent")) byID("title").textContent = title || "agent";
  document.title = [state === "idle" ? "" : labels[state], title, "agent"].filter(Boolean).join(" · ");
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
  return element("code", {}, "agent companion");
}
