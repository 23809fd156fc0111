import { byID } from "./dom.js";
import { render } from "./entry.js";

const reply = byID("reply");
const text = /** @type {HTMLElement} */ (reply.firstElementChild);

/** @type {ChildNode[]} the part that the next frame replaces */
let unsettled = [];

/**
 * Shows the reply that is streaming. What has settled is never touched again, so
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
 * Adds to the reply. Code that continues a block goes into that block.
 * @param {string} html
 * @returns {ChildNode[]} what was added
 */
function append(html) {
  /** @type {ChildNode[]} */
  const added = [];
  for (const node of [...render(html).childNodes]) {
    const more = node instanceof Element && node.querySelector("pre[data-continues] > code");
    const begun = more && text.lastElementChild?.querySelector("pre > code");
    const nodes = more && begun ? [...more.childNodes] : [node];
    for (const part of nodes) {
      (begun || text).append(part);
      added.push(part);
    }
  }
  return added;
}
