import { byID, element, iconButton } from "./dom.js";
import { Figure } from "./figure.js";
import { Covers } from "./gallery-cover.js";
import { timeOf } from "./media-list.js";
import { loadDialogs } from "./versions.js";

/** @import { Comparison } from "./compare.js" */
/** @import { Target } from "./feed.js" */
/** @import { MediaFile, MediaList } from "./media-list.js" */

const pane = byID("gallery");
const toggle = byID("toggle-gallery");

/** A session's media and documents, newest first, over its transcript. Any two can be compared. */
export class Gallery {
  #media;
  #reveal;
  #covers;
  #hint = element("p", { className: "hint", role: "status" });
  #grid = element("div", { className: "grid" });
  #pair = element("section", { className: "pair", ariaLabel: "Comparison", hidden: true });
  /** @type {Map<string, {figure: Figure, version: HTMLElement}>} by file, oldest first */
  #tiles = new Map();
  /** @type {{file: MediaFile, box: HTMLInputElement}[]} the baseline, then what is compared with it */
  #chosen = [];
  /** @type {Comparison | undefined} */
  #comparison;
  #open = false;

  /**
   * @param {MediaList} media
   * @param {(target: Target) => void} reveal shows a file's place in the transcript
   */
  constructor(media, reveal) {
    this.#reveal = reveal;
    this.#media = media;
    this.#covers = new Covers(media.session, pane);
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
    for (const file of files) {
      if (!this.#tiles.has(file.id)) this.#add(file);
      const count = this.#media.versionsOf(file).length;
      const button = this.#tiles.get(file.id)?.version;
      if (button) Object.assign(button, { textContent: `Version ${file.version} of ${count}`, hidden: count < 2 });
    }
    if (problem) this.#hint.textContent = `Could not list the media: ${problem}.`;
    else if (files.length) this.#hint.textContent = "Tick Compare on two files to see what differs.";
    else this.#hint.textContent = "No media yet. What the agent delivers, what its tools return and what you attach is collected here.";
  };

  close() {
    this.#media.unwatch(this.#update);
    this.#setOpen(false);
    this.#chosen = [];
    this.#compare();
    for (const { figure } of this.#tiles.values()) figure.close();
    this.#tiles.clear();
    this.#covers.clear();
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
    const { time, caption = "" } = file;
    // The time and the caption tell apart files of the same name.
    const label = `${file.name}, ${timeOf(file)}`;
    const open = async () => (await loadDialogs()).openFile(this.#media, file);
    const isMedia = /^(image|audio|video)\//.test(file.media_type);
    const figure = new Figure(file, this.#media.cache, isMedia ? pane : undefined);
    if (!isMedia) figure.element.firstElementChild?.replaceWith(this.#covers.make(file, `Open ${label}`, open));
    const reveal = () => {
      this.close();
      this.#reveal({ file: file.id, seq: file.seq });
    };
    const box = element("input", { type: "checkbox", ariaLabel: `Compare ${label}`, onchange: () => this.#choose(file, box) });
    const version = element("button", { className: "version", title: "Step through the versions", onclick: open });
    figure.caption.firstElementChild?.after(version, element("bdi", { className: "said", title: caption }, caption), element("time", { dateTime: time }, timeOf(file)));
    figure.caption.querySelector(".facts")?.before(
      element("label", {}, box, "Compare"),
      element("button", { className: "link", ariaLabel: `Show in transcript: ${label}`, onclick: reveal }, "Show in transcript"),
    );
    this.#tiles.set(file.id, { figure, version });
    this.#grid.prepend(figure.element);
  }

  /**
   * The older of the first two files is the baseline. A third choice replaces the other.
   * @param {MediaFile} file
   * @param {HTMLInputElement} box
   */
  async #choose(file, box) {
    this.#chosen = this.#chosen.filter((choice) => choice.box !== box);
    if (box.checked) this.#chosen.push({ file, box });
    if (this.#chosen.length > 2) this.#chosen.splice(1, 1)[0].box.checked = false;
    else this.#chosen = this.#oldestFirst();
    await this.#compare();
    box.scrollIntoView({ block: "nearest" });
  }

  #oldestFirst() {
    const order = [...this.#tiles.keys()];
    return this.#chosen.toSorted((a, b) => order.indexOf(a.file.id) - order.indexOf(b.file.id));
  }

  /** The comparison stays at the top while the tiles scroll under it, so the focus need not move. */
  async #compare() {
    if (this.#chosen.length === 2 && !this.#comparison) await this.#loadComparison();
    const [before, after] = this.#oldestFirst().map(({ file }) => file);
    this.#pair.hidden = !after;
    if (after) this.#comparison?.show(before, after);
    else this.#comparison?.close();
    pane.style.scrollPaddingTop = `${this.#pair.offsetHeight}px`;
  }

  async #loadComparison() {
    const [{ openComparison }, { Comparison }] = await Promise.all([loadDialogs(), import("./compare.js")]);
    const enlarge = () => {
      const [before, after] = this.#oldestFirst();
      openComparison(this.#media, before.file, after.file);
    };
    this.#comparison ??= new Comparison(this.#media, iconButton("enlarge", "Enlarge", enlarge));
    this.#pair.replaceChildren(this.#comparison.element);
  }
}
