// The token arrives in the URL's fragment, which no server sees. It is kept for
// as long as the tab lives, and goes only to the server and to this page's other tabs.

import { pause } from "./dom.js";
import { accepted } from "./response.js";

export const unreachable = "the agent cannot be reached; check that it is still running";

const tabs = new BroadcastChannel("token");
const askMilliseconds = 1000;

// A message with no token asks for one.
tabs.addEventListener("message", ({ data }) => {
  if (!data && sessionStorage.getItem("token")) tabs.postMessage(sessionStorage.getItem("token"));
});

/** @returns {Promise<string | void>} another tab's token, if one has it and answers in time */
async function tokenFromOtherTab() {
  tabs.postMessage("");
  const lent = new Promise((resolve) => tabs.addEventListener("message", ({ data }) => data && resolve(data)));
  const token = await Promise.race([lent, pause(askMilliseconds)]);
  if (!token) lent.then(takeLateToken);
  return token;
}

/**
 * Starts the page again with the token of a tab that was slow to answer, unless a new link has brought one.
 * @param {string} token
 */
function takeLateToken(token) {
  if (sessionStorage.getItem("token")) return;
  sessionStorage.setItem("token", token);
  location.reload();
}

/**
 * Gets the token from the URL, directly or in exchange for a launch code, or else from this tab's storage or
 * another tab.
 * @returns {Promise<void>}
 */
export async function signIn() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  history.replaceState(null, "", location.pathname + location.search);
  const code = fragment.get("code");
  const given = code ? (await call("launch", { code })).token : fragment.get("token");
  const token = given ?? sessionStorage.getItem("token") ?? (await tokenFromOtherTab());
  if (token) sessionStorage.setItem("token", token);
}

/**
 * @param {string} path
 * @param {RequestInit} [init]
 * @returns {Promise<Response>}
 */
export async function request(path, init) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("token")}` };
  const response = await fetch(path, { ...init, headers }).catch((cause) => {
    throw new Error(unreachable, { cause });
  });
  return accepted(response);
}

/**
 * GETs a route or, given a body, POSTs to it. A Blob is sent as it is, and anything else as JSON.
 * @param {string} path
 * @param {object} [body]
 * @param {string} [method]
 * @returns {Promise<any>} the envelope's data
 */
export async function call(path, body, method = body ? "POST" : "GET") {
  const response = await request(path, { method, body: body instanceof Blob ? body : JSON.stringify(body) });
  return (await response.json()).data;
}

/**
 * @param {string} path
 * @returns {Promise<unknown>}
 */
export function remove(path) {
  return call(path, undefined, "DELETE");
}

/**
 * @param {string} session
 * @returns {string}
 */
export function sessionPath(session) {
  return `api/sessions/${encodeURIComponent(session)}`;
}
