// Wires the visitor's page together.

import { confirmAction } from "../web/dialog.js";
import { byID, element } from "../web/dom.js";
import { Viewport } from "../web/viewport.js";
import { entryCode, reopen, takePairCode } from "./address.js";
import { Conversation } from "./conversation.js";
import { identity, plainly, post, statusOf } from "./doors.js";
import { countUnread, showNote, showState, showTrouble } from "./notices.js";
import { Outbox } from "./outbox.js";
import { Stream } from "./stream.js";
import { rewrite, startWriting } from "./writing.js";

/** A connection that comes back within this many tries is not worth a banner. */
const quietFailures = 2;
let hadSession = false;

const viewport = new Viewport(() => {});
const conversation = new Conversation(refused);
const outbox = new Outbox({
  paired: () => moved("You have joined the conversation."),
  stalled: () => stream.reconnect(),
  edit: rewrite,
  refused,
});
const stream = new Stream({
  backlog(frames) {
    hadSession = true;
    outbox.restart(frames);
    conversation.restart(frames);
    showState("online");
  },
  frame(frame) {
    outbox.retire(frame);
    conversation.add(frame);
    showNote("");
    if (frame.event === "chat.question" || frame.data.direction === "out") countUnread();
  },
  lost(error, failures) {
    if (statusOf(error) === 401) return refused(error);
    showState("reconnecting", failures < quietFailures ? "" : `${plainly(error)} This page keeps trying.`);
  },
});

/**
 * Deals with the refusals that concern the whole page.
 * @param {unknown} error
 */
function refused(error) {
  if (statusOf(error) === 404) showTrouble("This chat is not available", "Check the link, or ask whoever sent it to you.");
  if (statusOf(error) === 401 && !reopen(hadSession)) {
    showTrouble("This chat could not keep your session", "It needs a cookie to know you by. Allow cookies for this site, and reload.");
  }
}

/** @param {string} note */
function moved(note) {
  showNote(note);
  stream.moved();
  viewport.follow();
}

async function rotate() {
  await post("session/rotate", { identity, entry_code: entryCode() }).catch((cause) => {
    throw new Error(plainly(cause), { cause });
  });
  outbox.clear();
  conversation.restart([]);
  moved("");
}

byID("rotate").onclick = () => {
  const content = element("p", {}, "You will not be able to come back to this one.");
  confirmAction({ title: "Start a new conversation?", content, verb: "Start", tone: "primary" }, rotate);
};

startWriting((text) => {
  outbox.send(text);
  viewport.follow();
});

const pairCode = takePairCode();
if (pairCode) outbox.send(pairCode);
