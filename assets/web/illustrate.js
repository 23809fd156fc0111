/** @type {typeof import("./drawing.js") | undefined} */
let drawing;

/**
 * Draws the diagrams and formulas in rendered Markdown, and offers the images that it names. The code for that is
 * loaded when it is first needed.
 * @param {ParentNode} root
 * @param {string} [session] whose workspace has the images. It is absent for a reply that is still streaming.
 */
export function illustrate(root, session) {
  const find = (/** @type {string} */ selector) => /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);
  const sources = find("[data-draw]");
  // Without a wait, a streaming reply never shows the source of what has been drawn already.
  if (sources.length > 0 && drawing) drawing.draw(sources, !session);
  else if (sources.length > 0) import("./drawing.js").then((loaded) => (drawing = loaded).draw(sources, !session));

  const images = find("[data-image]");
  if (session && images.length > 0) import("./named-image.js").then(({ offerImage }) => images.forEach((label) => offerImage(label, session)));
}
