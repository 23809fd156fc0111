import { byID } from "./dom.js";
import { render } from "./entry.js";

const reply = byID("reply");
const text = /** @type {HTMLElement} */ (reply.firstElementChild);

/** @type {ChildNode[]} the part that the next frame replaces */
let unsettled = [];

/**
 * Shows the reply that is streaming. The settled part, which later text cannot change, is never touched again, so
 * it can be selected and copied meanwhile.
 * @param {{reset?: boolean, settled?: string, tail?: string, thinking?: boolean}} frame
 */
export function showReply({ reset, settled, tail, thinking }) {
  if (reset) text.replaceChildren();
  for (const node of unsettled) node.remove();
  append(settled ?? "");
  unsettled = append(tail ?? "");
  reply.hidden = !text.hasChildNodes();
  byID("thinking").hidden = !thinking;
}

/**
 * @param {Element} block code, a list or a table
 * @returns {Element} what holds its lines, items or rows
 */
function contentOf(block) {
  return block.querySelector(":scope > pre > code, :scope > tbody") ?? block;
}

/**
 * Adds to the reply. An element marked data-continues is merged into the last block.
 * @param {string} html
 * @returns {ChildNode[]} what was added
 */
function append(html) {
  /** @type {ChildNode[]} */
  const added = [];
  for (const node of [...render(html).childNodes]) {
    const more = node instanceof Element && node.matches("[data-continues], :has(> [data-continues])") && contentOf(node);
    const begun = text.lastElementChild && contentOf(text.lastElementChild);
    const joins = more && begun && more.tagName === begun.tagName;
    for (const part of joins ? [...more.childNodes] : [node]) {
      (joins ? begun : text).append(part);
      added.push(part);
    }
  }
  return added;
}
