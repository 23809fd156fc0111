// Text becomes nodes here, and never passes through a parser of HTML.

import { element } from "../web/dom.js";

const fence = /^ {0,3}```.*\n([^]*?)\n {0,3}```[ \t]*$\n?/m;
const address = /(?<url>https?:\/\/[^\s<>"`]+)/gi;
const marks = new RegExp(
  [
    /`(?<code>[^`\n]+)`/,
    /\*\*(?<bold>[^\s*][^*\n]*)\*\*/,
    /^#{1,6} (?<heading>.+)/,
    /\[(?<label>[^[\]\n]+)\]\((?<target>https?:\/\/[^\s()]+)\)/,
    address,
  ].map(({ source }) => source).join("|"),
  "gim",
);

/**
 * One side's words, above a line of facts.
 * @param {"in" | "out"} direction "in" is from the visitor, whose text is shown as it was typed
 * @param {string} text
 * @param {...(Node | string)} facts
 * @returns {HTMLElement}
 */
export function bubble(direction, text, ...facts) {
  const speaker = element("span", { className: "offscreen" }, direction === "in" ? "You: " : "Agent: ");
  const body = element("div", { className: "bubble" }, direction === "in" ? words(inline(text, address)) : formatted(text));
  return element("div", { className: `said ${direction}` }, speaker, body, element("p", { className: "facts" }, ...facts));
}

/**
 * The agent's text, with its links, code and bold.
 * @param {string} text
 * @returns {HTMLElement}
 */
export function formatted(text) {
  const parts = text.replaceAll("\r\n", "\n").split(fence);
  return words(parts.flatMap((part, i) => (i % 2 ? element("pre", { tabIndex: 0, dir: "ltr" }, part) : inline(part.replace(/^\n+|\n\n?$/g, ""), marks))));
}

/**
 * @param {string} time
 * @returns {HTMLElement} with the date, unless that is today's
 */
export function stamp(time) {
  const date = new Date(time);
  const dateStyle = date.toDateString() === new Date().toDateString() ? undefined : "medium";
  return element("time", { dateTime: time }, date.toLocaleString(undefined, { dateStyle, timeStyle: "short" }));
}

/** @param {(Node | string)[]} nodes */
function words(nodes) {
  const block = element("div", { className: "words", dir: "auto" });
  for (const node of nodes) block.append(node);
  return block;
}

/**
 * @param {string} text
 * @param {RegExp} pattern
 * @returns {(Node | string)[]}
 */
function inline(text, pattern) {
  const nodes = [];
  let done = 0;
  for (const match of text.matchAll(pattern)) {
    const { code, bold, heading, label, target, url } = match.groups ?? {};
    const taken = url ? unpunctuated(url) : match[0];
    nodes.push(text.slice(done, match.index));
    if (code) nodes.push(element("code", {}, code));
    else if (bold ?? heading) nodes.push(element("strong", {}, ...inline(bold ?? heading, bold ? address : marks)));
    else nodes.push(link(target ?? taken, label ?? taken));
    done = match.index + taken.length;
  }
  return [...nodes, text.slice(done)];
}

/**
 * Leaves to the sentence what ends it. A bracket that the address has opened is its own.
 * @param {string} url
 */
function unpunctuated(url) {
  const ends = `.,;:!?'*${url.includes("(") ? "" : ")"}${url.includes("[") ? "" : "]"}`;
  let end = url.length;
  while (ends.includes(url[end - 1])) end--;
  return url.slice(0, end);
}

/**
 * @param {string} href
 * @param {string} label
 */
function link(href, label) {
  const anchor = element("a", { href, target: "_blank", rel: "noopener noreferrer" }, label);
  if (label !== href) anchor.title = anchor.href;
  return anchor.host ? anchor : label;
}
