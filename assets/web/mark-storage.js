// Keeps the unsent boxes of each image in the browser's storage, where they outlast a reload and a closed tab.

/**
 * A rectangle in whole pixels, from an image's top left corner.
 * @typedef {{x: number, y: number, width: number, height: number}} Rect
 */

/** @typedef {Rect & {note: string}} Box */

/**
 * @typedef {object} Stored
 * @property {Box[]} boxes
 * @property {string} retryKey changes only once the server has a message with it
 * @property {boolean} unconfirmed whether a message may have arrived without the page getting the response
 */

/**
 * Returns the start of an image's key in the storage. The whole key ends in a hash of the image's bytes.
 * @param {string} session
 * @param {string} name
 * @param {number} size
 */
export function imageKey(session, name, size) {
  return `marks ${session} ${JSON.stringify(name)} ${size} `;
}

/**
 * @param {string} key
 * @returns {Stored | null}
 */
export function load(key) {
  return JSON.parse(localStorage.getItem(key) ?? "null");
}

/**
 * Throws if the storage is full.
 * @param {string} key
 * @param {Stored} stored
 */
export function save(key, stored) {
  if (stored.boxes.length || stored.unconfirmed) localStorage.setItem(key, JSON.stringify(stored));
  else localStorage.removeItem(key);
  showUnsentCounts();
}

/** @param {string} session one that has been purged */
export function forgetMarks(session) {
  for (const key of keysStarting(`marks ${session} `)) localStorage.removeItem(key);
}

/** @param {string} image an imageKey */
export function countUnsent(image) {
  return keysStarting(image).reduce((sum, key) => sum + (load(key)?.boxes.length ?? 0), 0);
}

/**
 * Shows on Point buttons how many boxes wait to be sent.
 * @param {Iterable<HTMLElement>} buttons
 */
export function showUnsentCounts(buttons = document.querySelectorAll("button.point[data-image]")) {
  for (const button of buttons) {
    const count = countUnsent(button.dataset.image ?? "");
    button.dataset.unsent = count ? `${count} unsent` : "";
    button.setAttribute("aria-description", button.dataset.unsent);
  }
}

/** @param {string} prefix */
function keysStarting(prefix) {
  return Object.keys(localStorage).filter((key) => key.startsWith(prefix));
}
