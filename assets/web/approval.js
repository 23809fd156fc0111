import { call, sessionPath } from "./api.js";
import { describe, element, formatSize } from "./dom.js";

/** @import { FileRef } from "./library.js" */

/**
 * @typedef {object} Approval
 * @property {string} id
 * @property {string} title
 * @property {string} [command]
 * @property {string} [diff]
 * @property {string} [text]
 * @property {FileRef[]} [files]
 * @property {string[]} [grants]
 */

/**
 * Shows the open approval in panel, with its answers or with where to give one.
 * @param {HTMLElement} panel
 * @param {string} session
 * @param {Approval | null} approval
 * @param {boolean} mayApprove
 */
export function showApproval(panel, session, approval, mayApprove) {
  panel.hidden = !approval;
  panel.replaceChildren();
  if (!approval) return;

  const files = (approval.files ?? []).map((file) => `${file.name}  ${file.media_type}  ${formatSize(file.size)}`);
  const details = [approval.command, approval.diff, approval.text, ...files].filter(Boolean).join("\n");
  const note = element("p", { className: "facts" });
  panel.append(element("h2", {}, approval.title), element("pre", { tabIndex: 0 }, details), note);
  if (!mayApprove) {
    note.append("Answer this in the terminal.");
    return;
  }

  /**
   * @param {string} label
   * @param {string} decision
   * @returns {HTMLElement}
   */
  const button = (label, decision) => {
    const path = `${sessionPath(session)}/approvals/${approval.id}`;
    return element("button", { onclick: () => call(path, { decision }).catch((error) => note.replaceChildren(describe(error))) }, label);
  };
  if (approval.grants) note.append(`For the session allows: ${approval.grants.join(", ")}`);
  const answers = [button("Deny", "deny"), button("Allow once", "allow"), button("Allow for the session", "allow_session")];
  panel.append(element("div", { className: "answers" }, ...answers));
}
