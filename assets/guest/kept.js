// What outlasts a reload. Each tab has its own, and where storage is refused nothing does.

import { identity } from "./doors.js";

/**
 * @param {string} name
 * @returns {any} null if nothing is kept
 */
export function recall(name) {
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
export function keep(name, value) {
  try {
    sessionStorage.setItem(`${name} ${identity}`, JSON.stringify(value));
  } catch {
    // It lasts as long as the page.
  }
}

/** @param {string} name */
export function forget(name) {
  try {
    sessionStorage.removeItem(`${name} ${identity}`);
  } catch {
    // Nothing was kept.
  }
}
