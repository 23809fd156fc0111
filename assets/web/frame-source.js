// What can be told from an HTML file without running it. The file is scanned as text, since even the browser's
// inert parser reports each inline style as a breach of the page's policy. Nothing here is a defence.

import { element } from "./dom.js";

/** A comment, an element whose content is not markup, any other tag, or text. */
const htmlToken =
  /<!--[^]*?(?:-->|$)|<(script|style|title|textarea|noscript)\b([^>]*)>?([^]*?)(?:<\/\1[^>]*>?|$)|<([a-z/!?][\w-]*)((?:="[^"]*"|='[^']*'|[^>=]+|=)*)>?|([^<]+)/gi;
const cssAddress = /(?:url\(\s*["']?|@import\s*["'])([^"'()\s]+)/gi;
const scriptAddress = /\b(?:from|import|(?:import|fetch|WebSocket|EventSource|d3\.\w+)\s*\()\s*["'`]((?:https?|wss?):\/\/[^"'`\s]+)/g;
const excerptLength = 280;

/**
 * Decodes an HTML file as a browser would: by its byte order mark, as UTF-8 if it is valid, or by its meta element.
 * @param {ArrayBuffer} buffer
 * @returns {string}
 */
export function decodeHTML(buffer) {
  const bytes = new Uint8Array(buffer);
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return new TextDecoder("utf-16le").decode(bytes);
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return new TextDecoder("utf-16be").decode(bytes);
  const text = new TextDecoder().decode(bytes);
  if (!text.includes("\ufffd")) return text;
  try {
    return new TextDecoder(/<meta[^>]+charset=["']?([\w-]+)/i.exec(text.slice(0, 2048))?.[1] ?? "windows-1252").decode(bytes);
  } catch {
    return text; // The file names an encoding that does not exist.
  }
}

/**
 * @param {string} html
 * @returns {{title: string, excerpt: string, addresses: string[]}} its title, the start of its text, and the
 *   addresses that it would load
 */
export function outlineHTML(html) {
  let [title, excerpt] = ["", ""];
  /** @type {(string | undefined)[]} */
  const addresses = [];
  const collect = (/** @type {string} */ text, /** @type {RegExp} */ pattern) => {
    for (const match of text.matchAll(pattern)) addresses.push(match[1]);
  };
  for (const [, rawName, rawAttributes, content, name, attributes, text] of html.matchAll(htmlToken)) {
    const tag = (rawName ?? name ?? "").toLowerCase();
    const attribute = (/** @type {string} */ key) =>
      new RegExp(`\\s${key}\\s*=\\s*(?:"([^"]*)|'([^']*)|(\\S+))`, "i").exec(rawAttributes ?? attributes)?.slice(1).join("");
    if (text && excerpt.length < excerptLength && text.trim()) excerpt += `${text.trim().slice(0, excerptLength).replace(/\s+/g, " ")} `;
    if (/^\/h\d$/.test(tag) && excerpt && excerpt.length < excerptLength) excerpt += "\n";
    if (tag === "title") title ||= content.slice(0, excerptLength);
    if (tag === "style") collect(content, cssAddress);
    if (tag === "script") collect(content, attribute("type") === "importmap" ? /:\s*"(https?:[^"]+)/g : scriptAddress);
    if (["script", "img", "iframe", "video", "audio", "source", "embed"].includes(tag)) addresses.push(attribute("src"));
    if (tag === "link" && /stylesheet/i.test(attribute("rel") ?? "")) addresses.push(attribute("href"));
    if (tag === "meta" && /refresh/i.test(attribute("http-equiv") ?? "")) collect(attribute("content") ?? "", /url\s*=\s*'?([^']+)/gi);
  }
  const ending = excerpt.length < excerptLength ? "" : "…";
  return { title: plainText(title), excerpt: plainText(excerpt.slice(0, excerptLength)) + ending, addresses: addresses.flatMap((address) => address || []) };
}

/**
 * Decodes character references. The content of a textarea is never markup.
 * @param {string} html
 */
function plainText(html) {
  return element("textarea", { innerHTML: html }).value.trim();
}

/** The hosts and the files that a document asks for, and cannot have. */
export class Needs {
  /** @type {Set<string>} */
  #hosts = new Set();
  /** @type {Set<string>} */
  #files = new Set();

  /** @param {string} address untrusted */
  add(address) {
    if (this.#hosts.size + this.#files.size >= 100) return;
    const host = /^\s*(?:https?:|wss?:)?\/\/(?:[^/?#@]*@)?([^/?#\s]+)/i.exec(address)?.[1];
    if (host) this.#hosts.add(host.slice(0, 80));
    else if (/^[^#:]+$/.test(address) && /[./]/.test(address)) this.#files.add(address.split("?")[0].slice(-80));
  }

  /** @returns {string} sentences that name them, or "" if there are none */
  describe() {
    const sentences = [];
    if (this.#hosts.size) sentences.push(`This page needs the network (${shortList(this.#hosts)}), which is blocked here.`);
    if (this.#files.size) sentences.push(`This page needs files that are not part of it (${shortList(this.#files)}).`);
    if (sentences.length) sentences.push("Parts of it may be missing: ask for a self-contained file.");
    return sentences.join(" ");
  }
}

/** @param {Set<string>} names */
function shortList(names) {
  const most = 5;
  return [...names].slice(0, most).join(", ") + (names.size > most ? ` and ${names.size - most} more` : "");
}
