import { call, sessionPath } from "./api.js";
import { copyButton } from "./copy.js";
import { byID, describe, element } from "./dom.js";

/** @import { Session } from "./rows.js" */

const line = byID("watching");
const stop = element("button", { hidden: true }, "Stop");

/**
 * Replaces the composer with a read-only notice while the session is a visitor's.
 * @param {Session} [session]
 */
export function showWatching(session) {
  const { id = "", connector = "", conversation = "" } = session ?? {};
  if (line.dataset.key === id) return;
  line.dataset.key = id;
  line.hidden = !connector;
  byID("composer").hidden = !line.hidden;
  const problem = element("p", { className: "problem", role: "alert" });
  stop.onclick = () => {
    problem.replaceChildren();
    call(`${sessionPath(id)}/stop`, {}).catch((error) => problem.replaceChildren(describe(error)));
  };
  line.replaceChildren(
    element("p", {}, `A visitor's conversation on ${connector}. You can only watch it.`),
    element("p", {}, element("code", {}, conversation), copyButton("Copy the conversation's address", () => conversation), stop),
    problem,
  );
}

/** @param {boolean} running whether the visitor's turn can be stopped */
export function showStopButton(running) {
  if (!running && document.activeElement === stop) byID("transcript").focus();
  stop.hidden = !running;
}
