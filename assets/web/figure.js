import { describe, element, formatSize } from "./dom.js";
import { pointButton, zoom } from "./zoom.js";

/** @import { FileRef, FileCache } from "./file-cache.js" */

/** A file larger than this is loaded only after a click. */
const eagerBytes = 8 * 1024 ** 2;

/** How long a browser has to start saving a file. */
const downloadMilliseconds = 60_000;

/** @typedef {{element: HTMLElement, close: () => void, running?: () => boolean}} Viewer */

/** One file of any kind: an image, a player or a document's viewer, with its name and a download. */
export class Figure {
  #file;
  #cache;
  #stage = element("div", { className: "stage" });
  #problem = element("p", { className: "problem", role: "alert" });
  #playable;
  /** Whether it is a table or a text, which the server renders. The page needs its bytes only for a download. */
  #rendered;
  /** @type {Viewer | undefined} */
  #viewer;
  #near = false;
  #observer;
  /** @type {Promise<unknown> | undefined} the load whose result is shown, or is to be */
  #loading;

  /**
   * @param {FileRef} file
   * @param {FileCache} cache
   * @param {HTMLElement | undefined} scroller the file loads as it nears the visible part of this element; with none, only on a click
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
      element(
        "span",
        { className: "file-actions" },
        file.media_type.startsWith("image/") ? pointButton(file, () => this.#imageURL()) : "",
        element("button", { className: "link", ariaLabel: `Download ${file.name}`, onclick: () => this.#download() }, "Download"),
      ),
    );
    const kind = file.media_type.split("/")[0];
    this.#playable = ["image", "audio", "video"].includes(kind);
    this.#rendered = !this.#playable && !["text/html", "application/pdf"].includes(file.media_type);
    figure.classList.add(this.#playable ? kind : "document");
    figure.replaceChildren(this.#stage, this.caption);
    this.evicted();
    this.#observer = new IntersectionObserver(
      (changes) => {
        this.#near = changes.at(-1)?.isIntersecting ?? false;
        if (this.#near && (this.#rendered || file.size <= eagerBytes)) this.#show();
      },
      { root: scroller, rootMargin: "600px" },
    );
    if (scroller) this.#observer.observe(figure);
  }

  /** @returns {boolean} */
  inView() {
    return this.#near;
  }

  /** @returns {boolean} */
  playing() {
    const player = this.#stage.firstChild;
    return this.#viewer?.running?.() ?? (player instanceof HTMLMediaElement && !player.paused);
  }

  evicted() {
    this.#loading = undefined;
    this.#showPlaceholder(this.#button(`Load ${formatSize(this.#file.size)}`));
  }

  /** Frees the file. Call it when the figure leaves the page. */
  close() {
    this.#observer.disconnect();
    this.#loading = undefined;
    this.#closeViewer();
    this.#stage.replaceChildren();
    this.#cache.release(this.#file, this);
  }

  async #show() {
    if (this.#loading) return;
    this.#showPlaceholder("Loading…");
    const loading = (this.#loading = this.#load());
    try {
      const build = await loading;
      if (this.#loading !== loading) return;
      this.#viewer = build();
      this.#put(this.#viewer.element);
    } catch (error) {
      if (this.#loading !== loading) return;
      this.#loading = undefined;
      this.#cache.release(this.#file, this);
      this.#showPlaceholder(`Could not load this file: ${describe(error)}.`, this.#button("Try again"));
    }
  }

  /** @returns {Promise<string | undefined>} the URL of the image, unless it fails to load, which the stage then reports */
  #imageURL() {
    this.#show();
    return this.#cache.acquire(this.#file, this).catch(() => undefined);
  }

  /** @returns {Promise<() => Viewer>} a function that makes the file's viewer, once all that it needs has loaded */
  async #load() {
    const file = this.#file;
    if (this.#rendered) {
      const { documentViewer } = await import("./document.js");
      return () => documentViewer(this.#cache.session, file);
    }
    const url = await this.#cache.acquire(file, this);
    if (this.#playable) return () => ({ element: this.#player(url), close() {} });
    const original = /** @type {Blob} */ (this.#cache.original(file));
    const { HTMLViewer, pdfViewer } = await import("./frame-viewer.js");
    if (file.media_type === "application/pdf") return () => pdfViewer(file.name, url);
    const bytes = await original.arrayBuffer();
    return () => new HTMLViewer(file.name, bytes);
  }

  /**
   * @param {string} src
   * @returns {HTMLElement}
   */
  #player(src) {
    const { name, media_type: type } = this.#file;
    const download = element("button", { onclick: () => this.#download() }, "Download");
    const onerror = () => this.#loading && this.#showPlaceholder("This browser cannot decode the file. Download it to open it elsewhere.", download);
    if (type.startsWith("image/")) {
      const image = element("img", { src, alt: name, onerror });
      this.#cache.damaged(this.#file).then((damaged) => damaged && this.#stage.contains(image) && onerror());
      return element("button", { className: "zoomable", ariaLabel: `Zoom ${name}`, onclick: () => zoom(src, name, { size: this.#file.size }) }, image);
    }
    const player = element(type.startsWith("audio/") ? "audio" : "video", { src, controls: true, ariaLabel: name, onerror });
    player.onloadedmetadata = () => {
      if (player instanceof HTMLVideoElement && player.videoWidth === 0) this.element.classList.replace("video", "audio");
    };
    return player;
  }

  async #download() {
    const holder = { inView: () => true, playing: () => true, evicted() {} };
    this.#problem.remove();
    try {
      await this.#cache.acquire(this.#file, holder);
      const href = URL.createObjectURL(/** @type {Blob} */ (this.#cache.original(this.#file)));
      element("a", { href, download: this.#file.name }).click();
      setTimeout(() => URL.revokeObjectURL(href), downloadMilliseconds);
      if (!this.#rendered && this.#stage.isConnected && this.#stage.hasChildNodes()) this.#show();
    } catch (error) {
      this.#problem.textContent = `Could not download this file: ${describe(error)}.`;
      this.caption.append(this.#problem);
    } finally {
      this.#cache.release(this.#file, holder);
    }
  }

  #closeViewer() {
    this.#viewer?.close();
    this.#viewer = undefined;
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
    this.#closeViewer();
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
