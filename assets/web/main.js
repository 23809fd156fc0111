import { call, frames, Refusal, sessionPath, signIn } from "./api.js";
import { showApproval } from "./approval.js";
import { byID, describe, element } from "./dom.js";
import { Feed } from "./feed.js";

/** @typedef {{session: string, delivery?: string}} Place */

const retryMilliseconds = 1000;
const picker = /** @type {HTMLSelectElement} */ (byID("sessions"));

let session = "";
/** @type {Feed | undefined} */
let feed;
let connection = new AbortController();

/**
 * @param {string} state
 * @param {string} label
 */
function setStatus(state, label) {
  byID("status").dataset.state = state;
  byID("status").textContent = label;
  document.title = state === "live" ? "agent" : `${label} · agent`;
}

/**
 * Fills the page when it has nothing else to show. With no title, it clears that.
 * @param {string} [title]
 * @param {...(Node | string)} advice
 */
function explain(title = "", ...advice) {
  byID("message").hidden = !title;
  byID("message").replaceChildren(element("h2", {}, title), element("p", {}, ...advice));
}

function explainEmpty() {
  explain(
    "Nothing delivered yet",
    "Ask the agent to show you a chart, a sound or a video, and it appears here. From a script, use ",
    element("code", {}, "agent send --deliver --attach FILE"),
    ".",
  );
}

/** @param {Place} place */
function goTo(place) {
  if (place.session !== session) {
    session = place.session;
    history.replaceState(null, "", session ? `?session=${encodeURIComponent(session)}` : location.pathname);
    feed?.close();
    feed = new Feed(byID("entries"), session);
    showApproval(byID("approval"), session, null, false);
    connect();
  }
  feed?.show(place.delivery ?? "");
}

/** @returns {Promise<string | undefined>} the most recently used session */
async function listSessions() {
  /** @type {{id: string, title: string}[]} */
  const sessions = await call("api/sessions");
  const latest = sessions.at(0)?.id;
  if (session && !sessions.some(({ id }) => id === session)) sessions.unshift({ id: session, title: `Session ${session}` });
  picker.replaceChildren(...sessions.map(({ id, title }) => new Option(title || "New session", id, false, id === session)));
  picker.hidden = sessions.length === 0;
  return latest;
}

/**
 * Shows the session until its stream ends.
 * @param {AbortSignal} signal
 */
async function follow(signal) {
  const latest = await listSessions();
  if (signal.aborted) return;
  if (!session) {
    setStatus("live", "Live");
    if (latest) goTo({ session: latest });
    else explainEmpty();
    return;
  }
  for await (const { event, data } of frames(`${sessionPath(session)}/events?view=entries`, signal)) {
    if (signal.aborted) return;
    if (event === "entries") {
      feed?.update(data);
      if (data.order.length === 0) explainEmpty();
      else explain();
      if (picker.selectedOptions[0]?.text === "New session") await listSessions();
    } else if (event === "status") {
      showApproval(byID("approval"), session, data.approval, data.may_approve);
      if (data.approval) setStatus("waiting", "Waiting for approval");
      else if (data.running) setStatus("working", "Working");
      else setStatus("live", "Live");
    } else if (event === "show") {
      goTo(data);
    }
  }
  if (!signal.aborted) setStatus("connecting", "Reconnecting");
}

/**
 * @param {unknown} error
 * @returns {boolean} whether trying again can help
 */
function report(error) {
  if (!(error instanceof Refusal)) {
    setStatus("connecting", "Reconnecting");
    return true;
  }
  if (error.status === 401) {
    setStatus("stopped", "Signed out");
    explain("This link has expired", "For a new one, press Ctrl+O in the terminal or run ", element("code", {}, "agent companion"), ".");
    return false;
  }
  setStatus("stopped", "Unavailable");
  feed?.close();
  feed = new Feed(byID("entries"), session);
  explain("This session cannot be shown", describe(error));
  return true;
}

/** Keeps one stream open while the tab is visible. A browser allows only six to an origin. */
async function connect() {
  connection.abort();
  const { signal } = (connection = new AbortController());
  while (!signal.aborted && !document.hidden) {
    try {
      await follow(signal);
    } catch (error) {
      if (signal.aborted || !report(error)) return;
    }
    await new Promise((resolve) => setTimeout(resolve, retryMilliseconds));
  }
}

async function start() {
  const invited = location.hash !== "";
  const remembered = new URLSearchParams(location.search).get("session");
  try {
    await signIn();
    /** @type {Place} */
    const place = remembered && !invited ? { session: remembered } : await call("api/place");
    goTo({ ...place, session: place.session || remembered || "" });
  } catch (error) {
    if (!report(error)) return;
  }
  if (!session || invited) connect();
}

picker.onchange = () => goTo({ session: picker.value });
document.addEventListener("visibilitychange", connect);
addEventListener("hashchange", start);
start();
