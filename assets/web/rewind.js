// Rewinding: the list of prompts, the preview, and the question about files that cannot be restored.

import { call, request, sessionPath } from "./api.js";
import { describe, element, parse } from "./dom.js";
import { pick, sheet } from "./picker.js";

/** @import { FileRef } from "./file-cache.js" */
/** @typedef {{seq: number | "unfinished", name: string, time?: string, undoes?: boolean}} Point */
/** @typedef {{name: string, conversation: boolean, files: boolean}} Choice */
/** @typedef {{path: string, created?: boolean, deleted?: boolean, remark?: string, obstacle?: string, diff_html?: string}} Restore */

/**
 * @typedef {object} Preview
 * @property {number} to
 * @property {number} newest
 * @property {string} [conversation]
 * @property {string} files
 * @property {Restore[]} restores
 * @property {string[]} [caveats]
 * @property {Choice[]} [choices]
 * @property {FileRef[]} [attachments]
 */

/**
 * @typedef {object} Outcome
 * @property {string} text what returns to the draft
 * @property {File[]} files
 * @property {string[]} lost the names of the prompt's files that could not be fetched
 * @property {boolean} undone whether an earlier rewind was undone
 */

/** With more files than this, each diff starts closed. */
const maxOpenDiffs = 3;

const when = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

/**
 * Opens the first dialog of a rewind.
 * @param {string} session
 * @param {{points: Point[], unfinished: boolean}} history the newest point first, and whether a restore was interrupted
 * @param {number | undefined} seq previews the last point at or before this record; without one the user picks
 * @param {(outcome: Outcome) => void} done
 */
export async function startRewind(session, { points, unfinished }, seq, done) {
  const named = seq && points.find((point) => Number(point.seq) <= seq);
  /** @type {(point: Point) => Promise<Preview>} */
  const load = (point) => call(`${sessionPath(session)}/rewind/${point.seq}`);
  if (named) return showPreview(session, named, await load(named), done);

  if (unfinished) points.unshift({ seq: "unfinished", name: "Finish restoring the files" });
  const items = points.map(({ name, time }, i) => ({ id: String(i), name, aside: time && when.format(new Date(time)) }));
  const picker = { title: "Rewind to before which prompt?", items, search: "Type to search", empty: "This session has no prompt to go back to." };
  // The preview opens over the list, so that Cancel returns to the list.
  pick(picker, async (id, list) => {
    const point = points[Number(id)];
    const preview = await load(point);
    if (!list.open) return;
    showPreview(session, point, preview, (outcome) => {
      list.close();
      done(outcome);
    });
  });
}

/**
 * @param {string} session
 * @param {Point} point
 * @param {Preview} preview
 * @param {(outcome: Outcome) => void} done
 */
function showPreview(session, point, preview, done) {
  const { conversation, restores, caveats = [], choices = [] } = preview;
  const effects = element("dl");
  if (conversation) effects.append(element("dt", {}, "Conversation"), element("dd", {}, `${conversation} Deliveries stay.`));
  effects.append(element("dt", {}, "Files"), element("dd", {}, preview.files));
  const files = element("ul", { className: "restores" });
  for (const file of restores) files.append(fileRow(file, restores.length <= maxOpenDiffs));
  const body = [effects, files, ...caveats.map((caveat) => element("p", { className: "warning" }, caveat))];

  /** @param {Choice} choice */
  const choose = async (choice) => {
    const stuck = choice.files ? restores.filter(({ obstacle }) => obstacle) : [];
    const carryOut = async (/** @type {HTMLDialogElement[]} */ ...dialogs) => {
      const outcome = await rewind(session, preview, choice, stuck.map(({ path }) => path));
      for (const open of dialogs) open.close();
      done({ ...outcome, undone: Boolean(point.undoes) });
    };
    if (stuck.length === 0) return carryOut(dialog);
    const reasons = stuck.map(({ path, obstacle }) => element("p", { className: "warning" }, element("code", {}, path), ` cannot be restored: ${obstacle}`));
    const name = `Go on, and leave ${stuck.length} ${stuck.length === 1 ? "file as it is" : "files as they are"}`;
    const question = ask("The rewind has stopped", [element("p", {}, "Nothing has been rewound."), ...reasons], [{ name, act: () => carryOut(question, dialog) }]);
  };
  const title = point.undoes || point.seq === "unfinished" ? point.name : `Rewind to before “${point.name}”`;
  const dialog = ask(title, body, choices.map((choice) => ({ name: choice.name, act: () => choose(choice) })));
}

/**
 * Shows a dialog whose Cancel has the focus. It stays open while an answer is carried out, and says why one failed.
 * @param {string} title
 * @param {Node[]} content
 * @param {{name: string, act: () => Promise<unknown>}[]} answers
 * @returns {HTMLDialogElement}
 */
function ask(title, content, answers) {
  const problem = element("p", { className: "problem", role: "alert" });
  const cancel = element("button", { onclick: () => dialog.close() }, "Cancel");
  const buttons = answers.map(({ name, act }, i) => {
    const onclick = async () => {
      if (dialog.ariaBusy) return;
      dialog.ariaBusy = "true";
      problem.replaceChildren();
      // What has been sent cannot be cancelled.
      dialog.oncancel = (event) => event.preventDefault();
      cancel.disabled = true;
      await act().catch((error) => problem.replaceChildren(describe(error)));
      dialog.ariaBusy = dialog.oncancel = null;
      cancel.disabled = false;
    };
    return element("button", { className: i === 0 ? "primary" : "", onclick }, name);
  });
  const body = element("div", { className: "body", tabIndex: 0, role: "group", ariaLabel: "What the rewind does" }, ...content);
  const dialog = sheet("rewinding", title, body, element("footer", { role: "none" }, problem, element("div", { className: "answers" }, cancel, ...buttons)));
  cancel.focus();
  return dialog;
}

/**
 * @param {Restore} file
 * @param {boolean} open whether its diff shows at once
 * @returns {HTMLElement}
 */
function fileRow({ path, created, deleted, remark, obstacle, diff_html: diff }, open) {
  const fate = obstacle ? `cannot be restored: ${obstacle}` : (created && "will come back") || (deleted && "will be deleted");
  const name = [element("bdi", {}, path), " ", element("small", { className: obstacle ? "warning" : "" }, [fate, remark].filter(Boolean).join(", "))];
  if (!diff) return element("li", {}, element("p", {}, ...name));
  const details = element("details", { open }, element("summary", {}, ...name));
  const fill = () => details.open && details.children.length === 1 && details.append(parse(diff));
  details.ontoggle = fill;
  fill();
  return element("li", {}, details);
}

/**
 * @param {string} session
 * @param {Preview} preview
 * @param {Choice} choice
 * @param {string[]} spare the files to leave as they are
 * @returns {Promise<Omit<Outcome, "undone">>}
 */
async function rewind(session, { to, newest, attachments = [] }, { conversation, files }, spare) {
  const { text } = await call(`${sessionPath(session)}/rewind`, { to, newest, conversation, files, spare });
  if (!conversation) return { text: "", files: [], lost: [] };
  const fetched = await Promise.allSettled(attachments.map(async ({ id, name, media_type: type }) => {
    const response = await request(`${sessionPath(session)}/assets/${encodeURIComponent(id)}`);
    return new File([await response.blob()], name, { type });
  }));
  return {
    text,
    files: fetched.flatMap((file) => (file.status === "fulfilled" ? file.value : [])),
    lost: attachments.filter((_, i) => fetched[i].status === "rejected").map(({ name }) => name),
  };
}
