import { describe, element, formatSize } from "./dom.js";

/** @import { FileRef, Library } from "./library.js" */

/** A larger file waits for a click. */
const eagerBytes = 8 * 1024 ** 2;

/** One delivered file: an image or a player, its name, and a download. */
export class Figure {
  #file;
  #library;
  #stage = element("div", { className: "stage" });
  #near = false;
  /** @type {Promise<string> | undefined} */
  #url;

  /**
   * @param {FileRef} file
   * @param {Library} library
   */
  constructor(file, library) {
    this.#file = file;
    this.#library = library;
    const caption = element(
      "figcaption",
      {},
      element("bdi", { className: "name" }, file.name),
      element("span", { className: "facts" }, `${file.media_type} · ${formatSize(file.size)}`),
      element("button", { className: "link", ariaLabel: `Download ${file.name}`, onclick: () => this.#download() }, "Download"),
    );
    this.element = element("figure", { className: file.media_type.split("/")[0] }, this.#stage, caption);
    this.evicted();
    new IntersectionObserver(
      (changes) => {
        this.#near = changes.at(-1)?.isIntersecting ?? false;
        if (this.#near && file.size <= eagerBytes) this.#show();
      },
      { rootMargin: "600px" },
    ).observe(this.element);
  }

  /** @returns {boolean} */
  inUse() {
    const player = this.#stage.firstChild;
    return this.#near || (player instanceof HTMLMediaElement && !player.paused);
  }

  evicted() {
    this.#url = undefined;
    this.#say(this.#button(`Load ${formatSize(this.#file.size)}`));
  }

  /** @returns {Promise<string | undefined>} the file's URL, unless it failed to load */
  async #show() {
    if (this.#url) return this.#url.catch(() => undefined);
    this.#say("Loading…");
    try {
      const url = await (this.#url = this.#library.load(this.#file, this));
      this.#stage.replaceChildren(this.#viewer(url));
      return url;
    } catch (error) {
      this.#url = undefined;
      this.#say(`Could not load this file: ${describe(error)}.`, this.#button("Try again"));
      return undefined;
    }
  }

  /**
   * @param {string} src
   * @returns {HTMLElement}
   */
  #viewer(src) {
    const { name, media_type: type } = this.#file;
    const onerror = () => this.#say("This browser cannot decode the file. Download it to open it elsewhere.");
    if (type.startsWith("image/")) {
      return element("a", { href: src, target: "_blank", title: "Open at full size" }, element("img", { src, alt: name, onerror }));
    }
    const player = element(type.startsWith("audio/") ? "audio" : "video", { src, controls: true, ariaLabel: name, onerror });
    player.onloadedmetadata = () => {
      if (player instanceof HTMLVideoElement && player.videoWidth === 0) this.element.className = "audio";
    };
    return player;
  }

  async #download() {
    const href = await this.#show();
    if (href) element("a", { href, download: this.#file.name }).click();
  }

  /**
   * @param {string} label
   * @returns {HTMLElement}
   */
  #button(label) {
    return element("button", { onclick: () => this.#show() }, label);
  }

  /** @param {...(Node | string)} content */
  #say(...content) {
    this.#stage.replaceChildren(element("p", { className: "placeholder" }, ...content));
  }
}
