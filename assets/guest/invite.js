// Joins the conversation that a pair code leads to. A code is never shown or kept as a message.

import { confirmAction } from "../web/dialog.js";
import { element } from "../web/dom.js";
import { codeOf, identity, explainError, post } from "./requests.js";

/** @param {string} text typed, in either case */
export function isPairCode(text) {
  return /^LINK-[A-Z0-9]{8}$/i.test(text);
}

/**
 * Uses a code at once, or after a question if the visitor would lose a conversation by it.
 * @param {string} code
 * @param {() => void} joined
 * @returns {Promise<void>} rejects if the code is refused or cannot be sent
 */
export async function join(code, joined) {
  const redeem = (/** @type {boolean} */ ifEmpty) => post("messages", { identity, text: code, pair_if_empty: ifEmpty }).then(joined);
  try {
    await redeem(true);
  } catch (error) {
    if (codeOf(error) !== "pair_replaces") throw error;
    const content = element("p", {}, "This invitation leads to another conversation. You will not be able to come back to this one.");
    confirmAction({ title: "Join another conversation?", content, verb: "Join", tone: "primary" }, () =>
      redeem(false).catch((cause) => {
        throw new Error(explainError(cause), { cause });
      }),
    );
  }
}
