// Starts the chat once each of its modules has passed its integrity check. An import
// gets the preloaded copy, but if that has failed it may fetch another, unchecked.

/**
 * Repeats a preload, whose own event may have gone by.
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
