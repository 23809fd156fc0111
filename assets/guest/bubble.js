// Renders messages. Text is turned into DOM nodes directly, and never passes through an HTML parser.

import { element } from "../web/dom.js";

const fence = /^ {0,3}```.*\n([^]*?)\n {0,3}```[ \t]*$\n?/m;
const bareURL = /(?<url>https?:\/\/[^\s<>"`]+)/gi;
const marks = new RegExp(
  [
    /`(?<code>[^`\n]+)`/,
    /\*\*(?<bold>[^\s*][^*\n]*)\*\*/,
    /^#{1,6} (?<heading>.+)/,
    /\[(?<label>[^[\]\n]+)\]\((?<target>https?:\/\/[^\s()]+)\)/,
    bareURL,
  ].map(({ source }) => source).join("|"),
  "gim",
);

/**
 * A message, with a line of details such as its time below it.
 * @param {"in" | "out"} direction "in" is from the visitor, whose text is shown as it was typed
 * @param {string} text
 * @param {...(Node | string)} details
 * @returns {HTMLElement}
 */
export function bubble(direction, text, ...details) {
  const speaker = element("span", { className: "offscreen" }, direction === "in" ? "You: " : "Agent: ");
  const body = element("div", { className: "bubble" }, direction === "in" ? textBlock(inline(text, bareURL)) : formatted(text));
  return element("div", { className: `said ${direction}` }, speaker, body, element("p", { className: "facts" }, ...details));
}

/**
 * Renders the agent's text, with its links, code and bold.
 * @param {string} text
 * @returns {HTMLElement}
 */
export function formatted(text) {
  const parts = text.replaceAll("\r\n", "\n").split(fence);
  return textBlock(parts.flatMap((part, i) => (i % 2 ? element("pre", { tabIndex: 0, dir: "ltr" }, part) : inline(part.replace(/^\n+|\n\n?$/g, ""), marks))));
}

/**
 * @param {string} time
 * @returns {HTMLElement} the time, with the date too unless it is today
 */
export function timestamp(time) {
  const date = new Date(time);
  const dateStyle = date.toDateString() === new Date().toDateString() ? undefined : "medium";
  return element("time", { dateTime: time }, date.toLocaleString(undefined, { dateStyle, timeStyle: "short" }));
}

/** @param {(Node | string)[]} nodes */
function textBlock(nodes) {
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
    const taken = url ? trimPunctuation(url) : match[0];
    nodes.push(text.slice(done, match.index));
    if (code) nodes.push(element("code", {}, code));
    else if (bold ?? heading) nodes.push(element("strong", {}, ...inline(bold ?? heading, bold ? bareURL : marks)));
    else nodes.push(link(target ?? taken, label ?? taken));
    done = match.index + taken.length;
  }
  return [...nodes, text.slice(done)];
}

/**
 * Removes the punctuation that ends the sentence around a URL. A closing bracket stays if the URL has an opening
 * one.
 * @param {string} url
 */
function trimPunctuation(url) {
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
