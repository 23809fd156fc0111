// A file, or a comparison of two, over the whole page.

import { Comparison } from "./compare.js";
import { modal } from "./dialog.js";
import { element, iconButton } from "./dom.js";
import { timeOf } from "./media-list.js";
import { VersionedFigure } from "./versions.js";

/** @import { MediaFile, MediaList } from "./media-list.js" */

/**
 * Shows a file, with the way to its other versions.
 * @param {MediaList} media
 * @param {MediaFile} file
 */
export function openFile(media, file) {
  const scroller = element("div", { className: "opened" });
  const figure = new VersionedFigure(file, media, scroller);
  scroller.append(figure.element);
  open(media, file.name, scroller, () => figure.close());
}

/**
 * Compares two files. Each can be exchanged for another of its versions.
 * @param {MediaList} media
 * @param {MediaFile} before
 * @param {MediaFile} after
 */
export function openComparison(media, before, after) {
  const comparison = new Comparison(media);
  const pickers = [new VersionPicker(media, "Before", before), new VersionPicker(media, "After", after)];
  const show = () => comparison.show(pickers[0].chosen(), pickers[1].chosen());
  const update = () => pickers.forEach((picker) => picker.update());
  const choices = element("div", { className: "pickers", onchange: show }, ...pickers.map((picker) => picker.element));
  comparison.element.lastElementChild?.before(choices);
  const names = new Set([before.name, after.name]);
  open(media, `Compare ${[...names].join(" and ")}`, comparison.element, () => {
    media.unwatch(update);
    comparison.close();
  });
  media.watch(update);
  show();
}

/** A list of a file's versions, which grows as new ones arrive. */
class VersionPicker {
  #media;
  #file;
  #select = element("select");

  /**
   * @param {MediaList} media
   * @param {string} label
   * @param {MediaFile} file is chosen at first
   */
  constructor(media, label, file) {
    this.#media = media;
    this.#file = file;
    this.#select.ariaLabel = label;
    this.element = element("label", {}, label, this.#select);
    this.update();
  }

  update() {
    const versions = this.#media.versionsOf(this.#file);
    for (const file of versions.slice(this.#select.length)) {
      const text = [`Version ${file.version}`, timeOf(file), file.caption?.slice(0, 60)].filter(Boolean).join(" · ");
      this.#select.append(element("option", { selected: file.id === this.#file.id }, text));
    }
    this.element.hidden = versions.length < 2;
  }

  chosen() {
    return this.#media.versionsOf(this.#file)[this.#select.selectedIndex] ?? this.#file;
  }
}

/**
 * @param {MediaList} media the dialog closes when the page leaves this list's session
 * @param {string} title
 * @param {Node} content
 * @param {() => void} onClose
 */
function open(media, title, content, onClose) {
  const close = () => dialog.close();
  const tools = element("div", { className: "tools" }, element("bdi", {}, title), iconButton("close", "Close", close));
  const dialog = modal("file-dialog", title, tools, content);
  media.closed.addEventListener("abort", close);
  dialog.addEventListener("close", () => {
    media.closed.removeEventListener("abort", close);
    onClose();
  });
}
