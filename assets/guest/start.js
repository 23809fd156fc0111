// Starts the chat once each of its modules has passed its integrity check. An import uses the preloaded copy, but
// after a failed preload it may fetch the module again with no check.

/**
 * Repeats a preload and waits for it, since the original link's load event may already have fired.
 * @param {Element} link
 */
function checked(link) {
  return new Promise((onload, onerror) => document.head.append(Object.assign(link.cloneNode(), { id: "", onload, onerror })));
}

try {
  await Promise.all([...document.querySelectorAll("link[rel=modulepreload]")].map(checked));
  await import(document.getElementById("chat")?.getAttribute("href") ?? "");
} catch (error) {
  document.getElementById("banner")?.append("The chat could not be loaded. Check your connection, and reload the page.");
  console.error(error);
}
