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
  const rest = render(tail ?? "");
  unsettled = [...rest.childNodes];
  text.append(render(settled ?? ""), rest);
  reply.hidden = !text.hasChildNodes();
  byID("thinking").hidden = !thinking;
}
