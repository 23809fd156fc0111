import { byID, element } from "./dom.js";
import { Figure } from "./figure.js";

/** @import { Target } from "./feed.js" */
/** @import { MediaFile, MediaList } from "./media-list.js" */

const pane = byID("gallery");
const toggle = byID("toggle-gallery");
// Files of one name often come seconds apart.
const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** A session's media, newest first, over its transcript. Any two images can stand side by side. */
export class Gallery {
  #media;
  #reveal;
  #hint = element("p", { className: "hint", role: "status" });
  #grid = element("div", { className: "grid" });
  #pair = element("section", { className: "pair", ariaLabel: "Comparison" });
  /** @type {Map<string, Figure>} */
  #figures = new Map();
  /** @type {{file: MediaFile, box: HTMLInputElement}[]} the baseline, then what is compared with it */
  #chosen = [];
  /** @type {Figure[]} */
  #compared = [];
  #open = false;

  /**
   * @param {MediaList} media
   * @param {(target: Target) => void} reveal shows a file's place in the transcript
   */
  constructor(media, reveal) {
    this.#reveal = reveal;
    this.#media = media;
    toggle.onclick = () => (this.#open ? this.close() : this.#show());
    pane.onkeydown = (event) => {
      if (event.key !== "Escape") return;
      this.close();
      toggle.focus();
    };
  }

  /** Adds the files that have arrived since the gallery was opened. */
  #update = () => {
    const { files, problem } = this.#media;
    for (const file of files) if (!this.#figures.has(file.id)) this.#add(file);
    if (problem) this.#hint.textContent = `Could not list the media: ${problem}.`;
    else if (files.length) this.#hint.textContent = "Tick Compare on two images to see them side by side.";
    else this.#hint.textContent = "No media yet. What the agent delivers, what its tools return and what you attach is collected here.";
  };

  close() {
    this.#media.unwatch(this.#update);
    this.#setOpen(false);
    this.#chosen = [];
    this.#compare();
    for (const figure of this.#figures.values()) figure.close();
    this.#figures.clear();
    this.#grid.replaceChildren();
    pane.replaceChildren();
  }

  #show() {
    this.#hint.textContent = "Loading…";
    pane.replaceChildren(this.#pair, this.#hint, this.#grid);
    this.#setOpen(true);
    this.#media.watch(this.#update);
  }

  /** @param {boolean} open */
  #setOpen(open) {
    this.#open = open;
    pane.hidden = !open;
    toggle.ariaPressed = String(open);
  }

  /** @param {MediaFile} file */
  #add(file) {
    const figure = this.#figureOf(file);
    this.#figures.set(file.id, figure);
    this.#grid.prepend(figure.element);
    const reveal = () => {
      this.close();
      this.#reveal({ file: file.id, seq: file.seq });
    };
    const download = figure.caption.lastElementChild;
    if (file.media_type.startsWith("image/")) {
      const box = element("input", { type: "checkbox", ariaLabel: `Compare ${file.name}, ${timeOf(file)}` });
      box.onchange = () => this.#choose(file, box);
      download?.before(element("label", {}, box, "Compare"));
    }
    download?.before(element("button", { className: "link", ariaLabel: `Show in transcript: ${file.name}, ${timeOf(file)}`, onclick: reveal }, "Show in transcript"));
  }

  /**
   * @param {MediaFile} file
   * @returns {Figure} a figure with the time and caption, which tell apart files of the same name
   */
  #figureOf(file) {
    const figure = new Figure(file, this.#media.cache, pane);
    const { time, caption = "" } = file;
    figure.caption.firstElementChild?.after(element("time", { dateTime: time }, timeOf(file)), element("bdi", { className: "said", title: caption }, caption));
    return figure;
  }

  /**
   * The older of the first two images is the baseline. A third choice replaces the other.
   * @param {MediaFile} file
   * @param {HTMLInputElement} box
   */
  #choose(file, box) {
    this.#chosen = this.#chosen.filter((choice) => choice.box !== box);
    if (box.checked) this.#chosen.push({ file, box });
    if (this.#chosen.length > 2) this.#chosen.splice(1, 1)[0].box.checked = false;
    else this.#chosen = this.#oldestFirst();
    this.#compare();
    box.scrollIntoView({ block: "nearest" });
  }

  #oldestFirst() {
    const order = [...this.#figures.keys()];
    return this.#chosen.toSorted((a, b) => order.indexOf(a.file.id) - order.indexOf(b.file.id));
  }

  /** The comparison stays at the top while the tiles scroll under it, so the focus need not move. */
  #compare() {
    for (const figure of this.#compared) figure.close();
    this.#compared = this.#chosen.length === 2 ? this.#oldestFirst().map(({ file }) => this.#figureOf(file)) : [];
    const sides = this.#compared.map((figure, i) => element("div", {}, element("h2", {}, i ? "After" : "Before"), figure.element));
    this.#pair.replaceChildren(...sides);
    this.#pair.hidden = sides.length === 0;
    pane.style.scrollPaddingTop = `${this.#pair.offsetHeight}px`;
  }
}

/** @param {MediaFile} file */
function timeOf({ time }) {
  return dateAndTime.format(new Date(time));
}
