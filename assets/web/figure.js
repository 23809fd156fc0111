import { describe, element, formatSize } from "./dom.js";
import { zoom } from "./zoom.js";

/** @import { FileRef, FileCache } from "./file-cache.js" */

/** A file larger than this is loaded only after a click. */
const eagerBytes = 8 * 1024 ** 2;

/** One file: an image or a player, its name, and a download. A PDF has only the download. */
export class Figure {
  #file;
  #cache;
  #stage = element("div", { className: "stage" });
  #playable;
  #near = false;
  #observer;
  /** @type {Promise<string> | undefined} */
  #url;

  /**
   * @param {FileRef} file
   * @param {FileCache} cache
   * @param {HTMLElement} scroller the file loads as it nears the visible part of this element
   * @param {HTMLElement} figure the empty element to fill
   */
  constructor(file, cache, scroller, figure = element("figure")) {
    this.#file = file;
    this.#cache = cache;
    this.element = figure;
    this.caption = element(
      "figcaption",
      {},
      element("bdi", { className: "name" }, file.name),
      element("span", { className: "facts" }, `${file.media_type} · ${formatSize(file.size)}`),
      element("button", { className: "link", ariaLabel: `Download ${file.name}`, onclick: () => this.#download() }, "Download"),
    );
    const kind = file.media_type.split("/")[0];
    this.#playable = ["image", "audio", "video"].includes(kind);
    figure.classList.add(this.#playable ? kind : "document");
    figure.replaceChildren(this.#stage, this.caption);
    this.evicted();
    this.#observer = new IntersectionObserver(
      (changes) => {
        this.#near = changes.at(-1)?.isIntersecting ?? false;
        if (this.#near && file.size <= eagerBytes) this.#show();
      },
      { root: scroller, rootMargin: "600px" },
    );
    if (this.#playable) this.#observer.observe(figure);
  }

  /** @returns {boolean} */
  inView() {
    return this.#near;
  }

  /** @returns {boolean} */
  playing() {
    const player = this.#stage.firstChild;
    return player instanceof HTMLMediaElement && !player.paused;
  }

  evicted() {
    this.#url = undefined;
    if (this.#playable) this.#showPlaceholder(this.#button(`Load ${formatSize(this.#file.size)}`));
    else this.#stage.hidden = true;
  }

  /** Frees the file. Call it when the figure leaves the page. */
  close() {
    this.#observer.disconnect();
    this.#url = undefined;
    this.#stage.replaceChildren();
    this.#cache.release(this.#file, this);
  }

  /** @returns {Promise<string | undefined>} the file's URL, unless it failed to load */
  async #show() {
    if (this.#url) return this.#url.catch(() => undefined);
    this.#showPlaceholder("Loading…");
    const loading = (this.#url = this.#cache.acquire(this.#file, this));
    try {
      const url = await loading;
      if (this.#url !== loading) return undefined;
      if (this.#playable) this.#put(this.#viewer(url));
      else this.#stage.hidden = true;
      return url;
    } catch (error) {
      this.#url = undefined;
      this.#cache.release(this.#file, this);
      this.#showPlaceholder(`Could not load this file: ${describe(error)}.`, this.#playable ? this.#button("Try again") : "");
      return undefined;
    }
  }

  /**
   * @param {string} src
   * @returns {HTMLElement}
   */
  #viewer(src) {
    const { name, media_type: type } = this.#file;
    const download = element("button", { onclick: () => this.#download() }, "Download");
    const onerror = () => this.#url && this.#showPlaceholder("This browser cannot decode the file. Download it to open it elsewhere.", download);
    if (type.startsWith("image/")) {
      const image = element("img", { src, alt: name, onerror });
      this.#cache.damaged(this.#file).then((damaged) => damaged && this.#stage.contains(image) && onerror());
      return element("button", { className: "zoomable", ariaLabel: `Zoom ${name}`, onclick: () => zoom(src, name) }, image);
    }
    const player = element(type.startsWith("audio/") ? "audio" : "video", { src, controls: true, ariaLabel: name, onerror });
    player.onloadedmetadata = () => {
      if (player instanceof HTMLVideoElement && player.videoWidth === 0) this.element.classList.replace("video", "audio");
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
  #showPlaceholder(...content) {
    this.#stage.hidden = false;
    this.#put(element("p", { className: "placeholder" }, ...content));
  }

  /**
   * Replaces what the stage shows. If the focus was inside the stage, it stays there.
   * @param {HTMLElement} content
   */
  #put(content) {
    const hadFocus = this.#stage.contains(document.activeElement);
    this.#stage.replaceChildren(content);
    if (!hadFocus) return;
    const control = this.#stage.querySelector("button, audio, video") ?? content;
    if (!control.matches("button")) control.setAttribute("tabindex", "0");
    /** @type {HTMLElement} */ (control).focus({ preventScroll: true });
  }
}
