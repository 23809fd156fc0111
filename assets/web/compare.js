import { ComparedText } from "./compare-text.js";
import { element } from "./dom.js";
import { Figure } from "./figure.js";
import { isText, timeOf } from "./media-list.js";

/** @import { MediaFile, MediaList } from "./media-list.js" */
/** @typedef {"Side by side" | "Slider" | "Overlay" | "Unified" | "Rendered" | "Source"} Mode */

/** Two files, and buttons for the ways in which files of their kind can be compared. */
export class Comparison {
  #media;
  #modes = element("div", { className: "modes", role: "group", ariaLabel: "How to compare" });
  #note = element("p", { className: "facts", role: "status" });
  #body = element("div", { className: "compared", tabIndex: 0, role: "group", ariaLabel: "The two files" });
  /** @type {MediaFile[]} the earlier file and the later one */
  #files = [];
  /** @type {Mode | undefined} what the user chose, which holds for the next two files too */
  #preferred;
  /** How much of the later image shows over the earlier one, in percent. */
  #share = 50;
  /** @type {{close: () => void}[]} */
  #parts = [];

  /**
   * @param {MediaList} media
   * @param {...Node} controls go after the comparison's own buttons
   */
  constructor(media, ...controls) {
    this.#media = media;
    this.element = element("div", { className: "comparison" }, element("div", { className: "ways" }, this.#modes, this.#note, ...controls), this.#body);
  }

  /**
   * @param {MediaFile} before
   * @param {MediaFile} after
   */
  show(before, after) {
    const modes = modesFor(before, after);
    const buttons = modes.map((mode) => element("button", { onclick: () => this.#showMode((this.#preferred = mode)) }, mode));
    this.#files = [before, after];
    this.#modes.replaceChildren(...buttons);
    this.#modes.hidden = modes.length < 2;
    this.#note.textContent = before.sha256 === after.sha256 ? "The two files are identical." : "";
    this.#showMode(modes.find((mode) => mode === this.#preferred) ?? modes[0]);
  }

  /** Frees the files. */
  close() {
    for (const part of this.#parts.splice(0)) part.close();
    this.#body.replaceChildren();
  }

  /** @param {Mode} mode */
  #showMode(mode) {
    this.close();
    for (const button of this.#modes.children) button.ariaPressed = String(button.textContent === mode);
    const [before, after] = this.#files;
    const headings = element("div", { className: "headings" }, heading("Before", before), heading("After", after));
    if (mode === "Slider" || mode === "Overlay") this.#body.append(headings, this.#stack(mode));
    else if (mode === "Source" || (mode !== "Rendered" && this.#files.every(isText))) this.#body.append(headings, this.#diff(mode));
    else this.#body.append(headings, element("div", { className: "sides" }, ...this.#figures()));
  }

  #figures() {
    const figures = this.#files.map((file) => new Figure(file, this.#media.cache, this.#body));
    this.#parts.push(...figures);
    return figures.map((figure) => figure.element);
  }

  /** @param {Mode} mode */
  #diff(mode) {
    const [before, after] = this.#files;
    const text = new ComparedText(this.#media.session, before, after, mode === "Side by side" || (mode === "Source" && !isNarrow()));
    this.#parts.push(text);
    return text.element;
  }

  /**
   * Lays the later image over the earlier one. A slider uncovers it from the right, or fades it in.
   * @param {"Slider" | "Overlay"} mode
   */
  #stack(mode) {
    const wipes = mode === "Slider";
    const layers = element("div", { className: "layers" }, ...this.#figures());
    const range = element("input", { type: "range", ariaLabel: wipes ? "Divider between before and after" : "Opacity of after" });
    const stack = element("div", { className: `stack ${wipes ? "wipe" : "fade"}` }, element("div", { className: "room" }, layers));
    (wipes ? layers : stack).append(range);
    range.valueAsNumber = this.#share;
    const apply = () => stack.style.setProperty("--share", `${(this.#share = range.valueAsNumber)}%`);
    range.oninput = apply;
    apply();
    layers.addEventListener("load", () => scaleAlike(layers), { capture: true });
    return stack;
  }
}

function isNarrow() {
  return matchMedia("(width < 48rem)").matches;
}

/**
 * @param {...MediaFile} files
 * @returns {Mode[]} the default first
 */
function modesFor(...files) {
  if (files.every(isText)) return isNarrow() ? ["Unified", "Side by side", "Rendered"] : ["Side by side", "Unified", "Rendered"];
  if (files.every((file) => file.media_type === "image/svg+xml")) return ["Side by side", "Slider", "Overlay", "Source"];
  if (files.every((file) => file.media_type.startsWith("image/"))) return ["Side by side", "Slider", "Overlay"];
  return ["Side by side"];
}

/**
 * @param {string} side
 * @param {MediaFile} file
 */
function heading(side, file) {
  const { name, version, caption = "" } = file;
  const facts = [version && `version ${version}`, timeOf(file)].filter(Boolean).join(" · ");
  return element(
    "div",
    {},
    element("h2", {}, side),
    element("p", { title: `${name} · ${facts}` }, element("bdi", {}, name), " ", element("span", { className: "facts" }, facts)),
    element("p", { className: "facts", title: caption }, element("bdi", {}, caption)),
  );
}

/**
 * Gives stacked images one scale and one top left corner, so that their pixels line up even if their sizes differ.
 * @param {HTMLElement} layers
 */
function scaleAlike(layers) {
  const images = [...layers.querySelectorAll("img")].filter((image) => image.naturalWidth > 0);
  const width = Math.max(...images.map((image) => image.naturalWidth));
  const height = Math.max(...images.map((image) => image.naturalHeight));
  layers.style.setProperty("--width", `${width}px`);
  layers.style.setProperty("--ratio", String(width / height));
  for (const image of images) image.style.width = `${(100 * image.naturalWidth) / width}%`;
}
