// Replaces the source of diagrams and formulas by pictures. Package render marks the sources with data-draw.

import { describe, element, formatSize, loadStyles } from "./dom.js";
import { Library } from "./drawing-library.js";
import { zoom } from "./zoom.js";

/** @import { Picture } from "./drawing-library.js" */

await loadStyles("drawing.css");

const mermaid = new Library("mermaid", "diagram-frame.js");
const katex = new Library("katex", "math-frame.js");
const dark = matchMedia("(prefers-color-scheme: dark)");

/** The size of the text for which pictures are made, in pixels. They are shown in em, and so scale with their text. */
const fontSize = 16;

/** @type {WeakMap<Element, () => void>} for each drawing and each offer, what brings it up to date */
const refreshers = new WeakMap();

function refreshAll() {
  for (const shown of document.querySelectorAll(".drawing, .drawing-offer")) refreshers.get(shown)?.();
}

let palette = readPalette();
dark.addEventListener("change", () => {
  palette = readPalette();
  refreshAll();
});

/** @returns {Record<string, string>} the theme's colours, as they are in the current scheme */
function readPalette() {
  const probe = document.body.appendChild(element("span", { hidden: true }));
  const colours = ["ink", "faint", "card", "well", "line", "accent", "accent-wash"].map((name) => {
    probe.style.color = `var(--${name})`;
    return [name, getComputedStyle(probe).color];
  });
  probe.remove();
  return Object.fromEntries(colours);
}

/**
 * Draws the diagrams and formulas whose sources these elements hold. What has been drawn before appears at once.
 * @param {HTMLElement[]} sources those that are blocks have their copy buttons
 * @param {boolean} streaming whether the text is still growing. It then gets no controls between its blocks.
 */
export function draw(sources, streaming) {
  const drawings = sources.map((source) => new Drawing(source));
  if (streaming) return;
  for (const { kind, element: shown } of drawings) if (kind === "diagram") shown.append(offer(mermaid, "to draw this diagram"));

  const formulas = drawings.filter(({ kind }) => kind !== "diagram");
  let last = formulas.at(-1)?.element;
  if (!last) return;
  // The formulas share one row of controls, below the last block that has one.
  while (last.parentElement?.closest("p, li, ul, ol, blockquote, table, h1, h2, h3, h4, h5, h6")) last = last.parentElement;
  const inline = formulas.filter(({ kind }) => kind === "inline");
  const toggle = sourceButton("Source of the formulas", (pressed) => inline.forEach((formula) => formula.showSource(pressed)));
  toggle.className = "link";
  last.after(offer(katex, "to typeset formulas", inline.length > 0 ? toggle : undefined));
}

/**
 * @param {string} label
 * @param {(pressed: boolean) => void} onToggle
 * @returns {HTMLButtonElement}
 */
function sourceButton(label, onToggle) {
  const button = element("button", { type: "button", ariaPressed: "false" }, label);
  button.toggleAttribute("data-repeatable");
  button.onclick = () => {
    button.ariaPressed = String(button.ariaPressed !== "true");
    onToggle(button.ariaPressed === "true");
  };
  return button;
}

/**
 * Makes the row that offers to fetch a library for as long as it is missing.
 * @param {Library} library
 * @param {string} purpose
 * @param {HTMLElement} [afterwards] what the row holds once the library is there
 * @returns {HTMLElement}
 */
function offer(library, purpose, afterwards) {
  const row = element("div", { className: "drawing-offer", hidden: true });
  const note = element("span");
  const problem = element("span", { className: "problem", role: "alert" });
  const button = element("button", { type: "button" });
  button.onclick = async () => {
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true";
    problem.replaceChildren();
    note.replaceChildren("Fetching…");
    await library.fetch().catch((error) => problem.replaceChildren(describe(error)));
    button.ariaDisabled = null;
    refreshAll();
  };
  const refresh = () => {
    const { status } = library;
    if (!status || button.ariaDisabled) return;
    if (status.fetched) {
      const hadFocus = row.contains(document.activeElement);
      if (!row.contains(afterwards ?? null)) row.replaceChildren(afterwards ?? "");
      row.hidden = !afterwards;
      const near = afterwards ?? row.parentElement?.querySelector("pre");
      if (hadFocus) near?.focus({ preventScroll: true });
      return;
    }
    button.replaceChildren(`Fetch ${status.name} ${status.version} ${purpose}`);
    button.disabled = !status.may_fetch;
    note.replaceChildren(
      status.may_fetch
        ? `${formatSize(status.size)}, once, through your npm. It runs in a sandbox.`
        : "This link cannot agree to that. Open the page with Ctrl+O in the terminal.",
    );
    if (!row.hasChildNodes()) row.append(button, note, problem);
    row.hidden = false;
  };
  refreshers.set(row, refresh);
  refresh();
  // A failure shows on the drawings.
  library.load().then(refresh, () => {});
  return row;
}

/** One diagram or formula: its picture, its source, and why there is no picture. */
class Drawing {
  #library;
  #text;
  #source;
  #stage = element("span", { className: "picture" });
  #problem = element("span", { className: "problem" });
  #toggle;
  #wantsSource = false;

  /** @param {HTMLElement} source */
  constructor(source) {
    this.kind = source.dataset.draw ?? "";
    this.#library = this.kind === "diagram" ? mermaid : katex;
    this.#text = source.dataset.tex ?? source.textContent ?? "";
    // The outermost element stays in place, since a streaming reply removes it again with the next frame.
    this.element = /** @type {HTMLElement} */ (source.closest(".copyable") ?? source);
    this.#source = element(source.matches("pre") ? "div" : "span", { className: "source" }, ...this.element.childNodes);
    this.#source.classList.toggle("copyable", source.matches("pre"));
    this.element.className = `drawing ${this.kind}`;
    if (this.kind === "inline") {
      this.element.onclick = () => getSelection()?.isCollapsed && this.showSource(!this.#wantsSource);
    } else {
      this.#toggle = sourceButton("Source", (pressed) => this.showSource(pressed));
      this.#toggle.classList.add("source-toggle");
      this.element.append(this.#toggle);
    }
    this.element.append(this.#stage, this.#source, this.#problem);
    refreshers.set(this.element, () => this.#refresh());
    this.#arrange();
    this.#refresh();
  }

  /** @param {boolean} wanted */
  showSource(wanted) {
    this.#wantsSource = wanted;
    this.#arrange();
  }

  #refresh() {
    const colours = palette;
    const job = { source: this.#text, display: this.kind === "display", dark: dark.matches, palette, fontSize };
    const drawn = this.#library.drawn(job);
    if (drawn) return this.#show(drawn);
    this.#library.draw(job).then(
      (outcome) => outcome && colours === palette && this.#show(outcome),
      (error) => this.#show(describe(error)),
    );
  }

  /** @param {Picture | string} outcome a picture, or why there is none */
  #show(outcome) {
    if (typeof outcome === "string") {
      this.#problem.replaceChildren(outcome);
      this.#stage.replaceChildren();
    } else {
      this.#problem.replaceChildren();
      this.#showPicture(outcome);
    }
    this.#arrange();
  }

  /** @param {Picture} picture */
  #showPicture({ url, width, height, depth, title }) {
    const isDiagram = this.kind === "diagram";
    const image = this.#stage.querySelector("img") ?? element("img", { decoding: "sync" });
    Object.assign(image, { src: url, alt: isDiagram ? title || "Diagram" : this.#text });
    Object.assign(image.style, { width: `${width / fontSize}em`, aspectRatio: `${width} / ${height}`, verticalAlign: `${-depth / fontSize}em` });
    if (image.parentNode) return;
    // A wide formula scrolls, and the keyboard must be able to scroll it.
    if (this.kind === "display") Object.assign(this.#stage, { tabIndex: 0, role: "group", ariaLabel: "Formula" });
    const onclick = () => zoom(image.src, image.alt);
    this.#stage.append(isDiagram ? element("button", { className: "zoomable", ariaLabel: `Zoom ${image.alt}`, onclick }, image) : image);
  }

  #arrange() {
    const hasPicture = this.#stage.hasChildNodes();
    const showsPicture = hasPicture && !this.#wantsSource;
    const hadFocus = this.#source.contains(document.activeElement);
    this.#stage.hidden = !showsPicture;
    this.#source.toggleAttribute("hidden", showsPicture);
    this.element.classList.toggle("drawn", hasPicture);
    if (this.#toggle) this.#toggle.hidden = !hasPicture;
    if (hadFocus && showsPicture) this.#toggle?.focus({ preventScroll: true });
  }
}
