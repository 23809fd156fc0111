// Sends the chat's requests to the server. The session is a cookie, which no script can read.

import { accepted, Refusal } from "../web/response.js";

export const identity = document.body.dataset.identity ?? "";

const timeoutMilliseconds = 30_000;
/** How far the server's clock is ahead of this device's. */
let skew = 0;

/** @returns {number} the time on the server, whose clock sets a question's deadline */
export function now() {
  return Date.now() + skew;
}

/**
 * @param {string} path
 * @param {RequestInit} init
 * @returns {Promise<Response>}
 */
export async function request(path, init) {
  // Under the page's own policy, no-referrer, some browsers send a POST with the Origin "null".
  const response = await fetch(`/api/channels/web/${path}`, { ...init, cache: "no-store", referrerPolicy: "strict-origin" });
  skew = Date.parse(response.headers.get("Date") ?? "") - Date.now() || 0;
  return accepted(response);
}

/**
 * @param {string} path
 * @param {object} body
 * @returns {Promise<any>} the envelope's data
 */
export async function post(path, body) {
  const init = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await request(path, { ...init, signal: AbortSignal.timeout(timeoutMilliseconds) });
  return (await response.json()).data;
}

/**
 * @param {unknown} error
 * @returns {number} the status of a refusal, or else zero
 */
export function statusOf(error) {
  return error instanceof Refusal ? error.status : 0;
}

/**
 * @param {unknown} error
 * @returns {string | undefined} the code of a refusal that has one
 */
export function codeOf(error) {
  return error instanceof Refusal ? error.code : undefined;
}

/**
 * Says what went wrong, and what to do, in words for a visitor.
 * @param {unknown} error
 * @returns {string}
 */
export function explainError(error) {
  if (!(error instanceof Refusal)) return "The chat could not be reached. Check your connection.";
  if (error.code === "pair_refused") return "That code does not work. It may have been used or have expired: ask for a new one.";
  if (error.code === "entry_refused") return "This link no longer lets you start a conversation. Ask for a new one.";
  if (error.code === "conversation_closed") return "This conversation is closed. You can start a new one.";
  if (error.status === 401) return "Your session has ended.";
  if (error.status === 413) return "That is too long. Please shorten it.";
  if (error.status === 429) return "That was too much at once. Please wait a minute.";
  if (error.status === 503) return "The chat is busy. Please wait a moment.";
  if (error.status >= 500 || !error.message) return "Something went wrong on our side.";
  return error.message[0].toUpperCase() + error.message.slice(1).replace(/\.?$/, ".");
}
