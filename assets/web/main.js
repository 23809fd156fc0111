// Wires the page together: which session it shows, and where each piece of news goes.

import { call, signIn } from "./api.js";
import { Composer } from "./composer.js";
import { connect } from "./connection.js";
import { byID } from "./dom.js";
import { Refusal } from "./response.js";
import { Sidebar, titleOf } from "./sidebar.js";
import { showConnecting, showExpired, showReconnecting, showRun, showTitle, showUnavailable } from "./status.js";
import { View } from "./view.js";
import { offerStop, showWatching } from "./watching.js";

/** @import { Listener } from "./connection.js" */
/** @typedef {{session: string, delivery?: string}} Place */

/** @type {View | undefined} */
let view;
/** @type {Promise<void> | undefined} the making of a first session, which a paste and an Enter may both ask for */
let starting;
/** @type {string | undefined} the open session, if the last listing had it */
let lastListed;

const sidebar = new Sidebar({ open: (session) => visit({ session }), listed });
const composer = new Composer({
  startSession: () => (starting ??= sidebar.create().finally(() => (starting = undefined))),
  sent() {
    view?.gallery.close();
    view?.feed.viewport.follow();
  },
});

/** @type {Listener} */
const listener = {
  frame(event, data) {
    view?.apply(event, data);
    if (event === "show") visit(data);
    if (event !== "status") return;
    showRun(data);
    setRunning(data.state !== "idle");
    // A run gives a session its title and its owner. The stream reports a lost connection.
    sidebar.refresh().catch(() => {});
  },
  polled: showRun,
  tick: () => sidebar.refresh(),
  lost(error) {
    if (!(error instanceof Refusal) || error.status === 502 || error.status === 503 || error.status === 504) return showReconnecting();
    view?.close();
    view &&= new View(view.session);
    if (error.status === 401) showExpired();
    else showUnavailable(error.message);
  },
};

/** @param {boolean} running */
function setRunning(running) {
  composer.setRunning(running);
  offerStop(running);
}

/** Takes what concerns the open session from the list. With none open, it opens the latest. */
function listed() {
  const session = sidebar.sessions.find(({ id }) => id === view?.session);
  // A session that has left the list has been trashed or purged, and a new stream says which.
  if (view && !session && view.session === lastListed) connect(view.session, listener);
  lastListed = session?.id;
  showTitle(session ? titleOf(session) : "");
  showWatching(session);
  composer.setTerminal(session?.owner === "terminal");
  if (view?.session !== "" || starting) return;
  if (sidebar.latest) goTo({ session: sidebar.latest });
  else showRun({ state: "idle" });
}

/**
 * Goes to a place in a way that Back undoes.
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
    setRunning(false);
    connect(session, listener);
    if (session) listed();
    else showWatching();
  }
  view.gallery.close();
  view.feed.show(delivery ?? "");
}

/** A link decides where the page opens. A reload stays where it was. */
async function start() {
  const invited = location.hash !== "";
  const remembered = sessionInAddress();
  try {
    await signIn();
    /** @type {Place & {workspace: string}} */
    const place = await call("api/place");
    byID("workspace").textContent = place.workspace.split(/[\\/]/).findLast(Boolean) ?? "";
    byID("workspace").title = place.workspace;
    // A new link to the session that is open brings a new token, and so needs a new stream.
    if (view) connect(view.session, listener);
    if (!view?.session && place.session === "" && !remembered) await sidebar.refresh();
    goTo(remembered && !(invited && place.session) ? { session: remembered } : { ...place, session: place.session || sidebar.latest });
    if (matchMedia("(hover: hover), (pointer: none)").matches) byID("text").focus();
  } catch (error) {
    listener.lost(error);
    if (!(error instanceof Refusal && error.status === 401)) setTimeout(start, 1000);
  }
}

addEventListener("popstate", () => view && !location.hash && goTo({ session: sessionInAddress() }));
addEventListener("hashchange", start);
start();
