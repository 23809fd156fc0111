import { element, formatSize } from "./dom.js";
import { inertSVG } from "./frame-svg.js";
import { pointButton, zoom } from "./zoom.js";

/** @typedef {{size: number, image?: string, image_type?: string}} Version its image is in base64 */

/** A changed image, before and after. */
export class ImagePair {
  /** @type {string[]} */
  #urls = [];
  #closed = false;

  /**
   * @param {string} path
   * @param {Version} [before]
   * @param {Version} [after]
   */
  constructor(path, before, after) {
    const sides = Object.entries({ Before: before, After: after }).flatMap(([label, version]) => (version ? this.#side(path, label, version) : []));
    this.element = element("div", { className: "images" }, ...sides);
  }

  close() {
    this.#closed = true;
    for (const url of this.#urls) URL.revokeObjectURL(url);
  }

  /**
   * @param {string} path
   * @param {string} label
   * @param {Version} version
   */
  #side(path, label, version) {
    const facts = element("span", { className: "facts" }, formatSize(version.size));
    const caption = element("figcaption", {}, element("b", {}, label), facts);
    const stage = element("div", { className: "stage" });
    const name = `${path} (${label.toLowerCase()})`;
    this.#decode(version, name).then(
      (image) => {
        if (version.image_type !== "image/svg+xml") facts.prepend(`${image.naturalWidth} × ${image.naturalHeight}, `);
        const { size } = version;
        const point = pointButton({ name, size }, () => image.src);
        point.classList.add("stop");
        point.tabIndex = -1;
        caption.append(point);
        stage.append(element("button", { className: "zoomable stop", tabIndex: -1, ariaLabel: `Zoom ${name}`, onclick: () => zoom(image.src, name, { size }) }, image));
      },
      () => stage.append(element("p", { className: "placeholder" }, "This version cannot be shown as an image.")),
    );
    return element("figure", { className: label.toLowerCase() }, caption, stage);
  }

  /**
   * @param {Version} version
   * @param {string} alt
   */
  async #decode({ image = "", image_type: type }, alt) {
    const text = atob(image);
    const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
    const blob = new Blob([bytes], { type });
    const src = URL.createObjectURL(type === "image/svg+xml" ? await inertSVG(blob) : blob);
    this.#urls.push(src);
    if (this.#closed) this.close();
    const shown = element("img", { src, alt });
    await new Promise((onload, onerror) => Object.assign(shown, { onload, onerror }));
    return shown;
  }
}
