// Wires the visitor's page together.

import { confirmAction } from "../web/dialog.js";
import { byID, element } from "../web/dom.js";
import "../web/repeat-guard.js";
import { Viewport } from "../web/viewport.js";
import { dropPairCode, entryCode, pairCode, reopen } from "./address.js";
import { Conversation } from "./conversation.js";
import { codeOf, identity, explainError, post, statusOf } from "./requests.js";
import { isPairCode, join } from "./invite.js";
import { countUnread, showNote, showState, showFatalError } from "./notices.js";
import { Outbox } from "./outbox.js";
import { Stream } from "./stream.js";
import { restoreText, setUpComposer } from "./composer.js";

/** A connection that comes back within this many tries is not worth a banner. */
const quietFailures = 2;
let hadSession = false;

const viewport = new Viewport(() => {});
const conversation = new Conversation(refused);
const outbox = new Outbox({ stalled: () => stream.reconnect(), edit: restoreText, refused });
const stream = new Stream({
  backlog(frames) {
    hadSession = true;
    outbox.restart(frames);
    conversation.restart(frames);
    showState("online");
  },
  frame(frame) {
    outbox.acknowledge(frame);
    conversation.add(frame);
    showNote("");
    if (frame.event === "chat.question" || frame.data.direction === "out") countUnread();
  },
  lost(error, failures) {
    if (statusOf(error) === 401) return refused(error);
    showState("reconnecting", failures < quietFailures ? "" : `${explainError(error)} This page keeps trying.`);
  },
});

/**
 * Handles the errors that affect the whole page: an unknown route, or a session that has ended.
 * @param {unknown} error
 */
function refused(error) {
  // A visitor who has a conversation has the right link, and can go on reading.
  if (statusOf(error) === 404 && !codeOf(error) && conversation.isEmpty()) {
    showFatalError("This chat is not available", "Check the link, or ask whoever sent it to you.");
  }
  if (statusOf(error) === 401 && !reopen(hadSession)) {
    showFatalError("This chat could not keep your session", "It needs a cookie to know you by. Allow cookies for this site, and reload.");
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
    throw new Error(explainError(cause), { cause });
  });
  outbox.returnToComposer();
  conversation.restart([]);
  moved("");
}

byID("rotate").onclick = () => {
  const content = element("p", {}, "You will not be able to come back to this one.");
  confirmAction({ title: "Start a new conversation?", content, verb: "Start", tone: "primary" }, rotate);
};

function joined() {
  outbox.returnFailedToComposer();
  moved("You have joined the conversation.");
}

/** @param {string} code */
async function useTypedCode(code) {
  await join(code, joined).catch((error) => {
    showNote(explainError(error));
    restoreText(code);
    refused(error);
  });
}

/**
 * The code stays in the address until the server has accepted or refused it, so that a reload tries again.
 * @param {string} code
 */
async function useInviteLink(code) {
  try {
    await join(code, joined);
    dropPairCode();
  } catch (error) {
    const dead = codeOf(error) === "pair_refused";
    if (dead) dropPairCode();
    showNote(dead ? "This invitation link no longer works. It may have been used or have expired: ask for a new one." : `${explainError(error)} Reload to use your invitation.`);
    refused(error);
  }
}

setUpComposer((text) => {
  if (isPairCode(text)) outbox.enqueue(() => useTypedCode(text));
  else outbox.send(text);
  viewport.follow();
});

const invited = pairCode();
if (invited) outbox.enqueue(() => useInviteLink(invited));
