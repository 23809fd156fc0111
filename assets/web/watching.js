import { copyButton } from "./copy.js";
import { byID, element } from "./dom.js";

/** @import { Session } from "./sidebar.js" */

/**
 * Puts a line in the composer's place while the session is a visitor's.
 * @param {Session} [session]
 */
export function showWatching(session) {
  const { connector = "", conversation = "" } = session ?? {};
  const line = byID("watching");
  const key = `${connector} ${conversation}`;
  if (line.dataset.key === key) return;
  line.dataset.key = key;
  line.hidden = !connector;
  byID("composer").hidden = !line.hidden;
  line.replaceChildren(
    element("p", {}, `A visitor's conversation on ${connector}. You can only watch it.`),
    element("p", {}, element("code", {}, conversation), copyButton("Copy the conversation's address", () => conversation)),
  );
}
