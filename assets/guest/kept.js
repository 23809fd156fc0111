// Keeps values across a reload, in this tab's sessionStorage. Where the browser refuses storage, nothing is kept.

import { identity } from "./requests.js";

/**
 * @param {string} name
 * @returns {any} null if nothing is kept
 */
export function load(name) {
  try {
    return JSON.parse(sessionStorage.getItem(`${name} ${identity}`) ?? "null");
  } catch {
    return null;
  }
}

/**
 * @param {string} name
 * @param {unknown} value
 */
export function save(name, value) {
  try {
    sessionStorage.setItem(`${name} ${identity}`, JSON.stringify(value));
  } catch {
    // Without storage, the value is lost at the next reload.
  }
}

/** @param {string} name */
export function remove(name) {
  try {
    sessionStorage.removeItem(`${name} ${identity}`);
  } catch {
    // Nothing was kept.
  }
}
