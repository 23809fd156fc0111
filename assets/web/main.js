// Wires the page together: which session it shows, and where each event goes.

import "./repeat-guard.js";
import { call, signIn, unreachable } from "./api.js";
import { Composer } from "./composer.js";
import { connect } from "./connection.js";
import { byID } from "./dom.js";
import { markSeen } from "./unread.js";
import { Refusal } from "./response.js";
import { titleOf } from "./rows.js";
import { Settings } from "./settings.js";
import { Sidebar } from "./sidebar.js";
import { setCompacting, setDemo, setUnread, showConnecting, showExpired, showReconnecting, showRun, showTitle, showUnavailable } from "./status.js";
import { View } from "./view.js";
import { showStopButton, showWatching } from "./watching.js";

/** @import { Listener } from "./connection.js" */
/** @typedef {{session: string, delivery?: string}} Place */

/** @type {View | undefined} */
let view;
/** @type {string | undefined} the open session, if the last listing had it */
let lastListed;

const sidebar = new Sidebar({ open: (session) => visit({ session }), listed, creating });
const startSession = async () => (view?.session === "" || sidebar.creating) && sidebar.create();
const composer = new Composer({
  startSession,
  command: (text) => settings.command(text),
  sent() {
    view?.gallery.close();
    view?.changes.close();
    view?.feed.viewport.follow();
  },
});
/** @type {Settings} */
const settings = new Settings({ startSession, takeBack: (session, text, files) => composer.takeBack(session, text, files) });

/** @type {Listener} */
const listener = {
  frame(event, data, record) {
    view?.apply(event, data);
    if (view && ["snapshot", "entry", "status"].includes(event)) markSeen(view.session, record);
    if (event === "snapshot") connected();
    if (event === "show") visit(data);
    if (event === "setting") settings.show(data);
    if (event !== "status") return;
    showRun(data);
    setRunning(data.state !== "idle");
    // Another window may have sent the draft that this one shows.
    if (!document.hasFocus()) composer.refresh();
    // A run gives a session its title and its owner. The stream reports a lost connection.
    sidebar.refresh().catch(() => {});
  },
  polled(run) {
    setCompacting(Boolean(run.compacting));
    showRun(run);
  },
  async tick() {
    await sidebar.refresh();
    composer.retry();
  },
  lost(error) {
    if (!(error instanceof Refusal) || error.status === 502 || error.status === 503 || error.status === 504) return showReconnecting();
    // What the user has written stays in view, where it can be copied.
    if (!view) composer.open(sessionInAddress());
    if (view?.loaded) {
      view.close();
      view = new View(view.session);
    }
    view?.prompts.show({});
    if (error.status === 401) showExpired();
    else showUnavailable(error.message);
  },
};

/**
 * What is typed while a session is being made belongs to that session.
 * @param {Promise<void>} made
 */
function creating(made) {
  composer.open("");
  byID("text").focus();
  made.catch(() => composer.open(view?.session ?? ""));
}

/** Refreshes the draft, and clears the errors that a lost connection has left on the page. */
function connected() {
  composer.refresh();
  for (const problem of document.querySelectorAll(".problem")) if (problem.textContent === unreachable) problem.replaceChildren();
}

/** @param {boolean} running */
function setRunning(running) {
  composer.setRunning(running);
  settings.setRunning(running);
  showStopButton(running);
}

/** Updates the page from a new list of sessions. If no session is open, it opens the latest. */
function listed() {
  const session = sidebar.sessions.find(({ id }) => id === view?.session);
  // A session that has left the list has been trashed or purged, and a new stream says which.
  if (view && !session && view.session === lastListed) connect(view.session, listener);
  lastListed = session?.id;
  setUnread(sidebar.unread, view?.session ?? "");
  showTitle(session ? titleOf(session) : "");
  showWatching(session);
  composer.setTerminal(session?.owner === "terminal");
  if (view?.session !== "" || sidebar.creating) return;
  if (sidebar.latest) goTo({ session: sidebar.latest });
  else showRun({ state: "idle" });
}

/**
 * Goes to a place, and adds a history entry so that Back returns.
 * @param {Place} place
 */
function visit(place) {
  if (view?.session && place.session !== view.session) history.pushState(null, "");
  goTo(place);
}

/** @returns {string} */
function sessionInAddress() {
  return new URLSearchParams(location.search).get("session") ?? "";
}

/** @param {Place} place */
function goTo({ session, delivery }) {
  if (session !== view?.session) {
    history.replaceState(null, "", session ? `?session=${encodeURIComponent(session)}` : location.pathname);
    view?.close();
    view = new View(session);
    showConnecting();
    sidebar.mark(session);
    composer.open(session);
    settings.open(session);
    setRunning(false);
    connect(session, listener);
    if (session) listed();
    else showWatching();
  }
  view.gallery.close();
  view.changes.close();
  view.feed.show(delivery ? { delivery } : undefined);
}

/** Signs in and opens a session: the one that a new link names or, after a reload, the one that was open. */
async function start() {
  const invited = location.hash !== "";
  const remembered = sessionInAddress();
  const delivery = new URLSearchParams(location.search).get("delivery") ?? undefined;
  try {
    await signIn();
    /** @type {Place & {workspace: string}} */
    const place = await call("api/place");
    byID("workspace").textContent = place.workspace.split(/[\\/]/).findLast(Boolean) ?? "";
    byID("workspace").title = place.workspace;
    setDemo(place.workspace === "demo");
    // A new link to the session that is open brings a new token, and so needs a new stream.
    if (view) connect(view.session, listener);
    if (!view?.session) await sidebar.refresh();
    const addressWins = remembered && (delivery || !(invited && place.session));
    goTo(addressWins ? { session: remembered, delivery } : { ...place, session: place.session || sidebar.latest });
    if (matchMedia("(hover: hover), (pointer: none)").matches) byID("text").focus();
  } catch (error) {
    listener.lost(error);
    if (!(error instanceof Refusal && error.status === 401)) setTimeout(start, 1000);
  }
}

addEventListener("popstate", () => view && !location.hash && goTo({ session: sessionInAddress() }));
addEventListener("hashchange", start);
addEventListener("focus", () => view?.loaded && composer.refresh());
start();
