/**
 * Makes an element. A string among the children is text, never markup.
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Partial<HTMLElementTagNameMap[T]>} [properties]
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[T]}
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function byID(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * @param {number} bytes
 * @returns {string}
 */
export function formatSize(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  const [value, unit] = bytes < 1024 ** 2 ? [bytes / 1024, "KiB"] : [bytes / 1024 ** 2, "MiB"];
  return `${value.toFixed(value < 10 ? 1 : 0)} ${unit}`;
}

/**
 * @param {unknown} error
 * @returns {string}
 */
export function describe(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Parses HTML that the server has rendered, in which all text from outside is escaped.
 * @param {string} html
 * @returns {DocumentFragment}
 */
export function parse(html) {
  return document.importNode(element("template", { innerHTML: html }).content, true);
}

/**
 * @param {string} name the name of an SVG symbol in index.html
 * @returns {SVGElement}
 */
export function icon(name) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.classList.add("glyph");
  svg.ariaHidden = "true";
  svg.appendChild(document.createElementNS(namespace, "use")).setAttribute("href", `#icon-${name}`);
  return svg;
}

/**
 * @param {string} name
 * @param {string} label
 * @param {() => unknown} onclick
 * @returns {HTMLButtonElement}
 */
export function iconButton(name, label, onclick) {
  return element("button", { type: "button", className: "bare", title: label, ariaLabel: label, onclick }, icon(name));
}

/**
 * @param {number} milliseconds
 * @returns {Promise<void>}
 */
export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** Returns a random ID. It avoids crypto.randomUUID, which is absent over plain http. */
export function randomID() {
  return [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * Makes Enter submit a box's form. Shift+Enter still makes a new line.
 * @param {HTMLTextAreaElement} box
 */
export function submitOnEnter(box) {
  box.onkeydown = (event) => {
    // Safari ends a composition before the Enter that ended it, which it marks with 229.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    box.form?.requestSubmit();
  };
}

/**
 * Grows a box with its text. The form keeps its height while the box is measured, so that the transcript does not
 * jump.
 * @param {HTMLTextAreaElement} box
 */
export function fit(box) {
  const form = box.form ?? box;
  form.style.minHeight = `${form.offsetHeight}px`;
  box.style.height = "";
  if (box.value) box.style.height = `${box.scrollHeight}px`;
  form.style.minHeight = "";
}

/** @type {Map<string, Promise<unknown>>} */
const stylesheets = new Map();

/**
 * Adds a stylesheet to the page, once. One that failed to load is tried again by the next call.
 * @param {string} href
 * @returns {Promise<unknown>} resolves when the sheet has loaded, or has failed to
 */
export function loadStyles(href) {
  const loaded =
    stylesheets.get(href) ??
    new Promise((resolve) => {
      const link = document.head.appendChild(element("link", { rel: "stylesheet", href, onload: resolve }));
      link.onerror = () => {
        link.remove();
        resolve(stylesheets.delete(href));
      };
    });
  stylesheets.set(href, loaded);
  return loaded;
}
