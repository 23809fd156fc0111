// Reads the codes in the page's URL, and reloads the page when its session has ended.

/** How long a reopened page must have worked before it reopens itself again. */
const reopenAfterMilliseconds = 30_000;

// The flag is kept in history.state, because a browser that refuses cookies refuses storage too.
const reopened = history.state === "reopened";
history.replaceState(null, "");
let leaving = false;

/** @returns {string | undefined} an invite's code */
export function pairCode() {
  const code = new URLSearchParams(location.search).get("tai_pair") ?? "";
  return /^LINK-[A-Z0-9]{8}$/.test(code) ? code : undefined;
}

/** Takes an invite's code out of the address, and leaves the rest exactly as it is written. */
export function dropPairCode() {
  const rest = location.search.slice(1).split("&").filter((pair) => !new URLSearchParams(pair).has("tai_pair"));
  history.replaceState(null, "", location.pathname + (rest.length ? `?${rest.join("&")}` : "") + location.hash);
}

/** @returns {string | undefined} */
export function entryCode() {
  return new URLSearchParams(location.search).get("tai_entry") ?? undefined;
}

/**
 * Reloads the page, which makes a new session. It does not if the previous reload has just failed to help.
 * @param {boolean} worked whether this page has had a session
 * @returns {boolean} whether the page is reloading
 */
export function reopen(worked) {
  if (leaving) return true;
  if (reopened && !(worked && performance.now() > reopenAfterMilliseconds)) return false;
  history.replaceState("reopened", "");
  location.reload();
  return (leaving = true);
}
