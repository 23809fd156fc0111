import { byID } from "./dom.js";

const scroller = byID("transcript");
const entries = byID("entries");
const latest = byID("latest");

/** How close, in pixels, counts as being at the end and at the top. */
const endSlack = 24;
const topSlack = 400;

/**
 * Keeps the reader's place while the transcript changes size: at the end if they are there, or else at the entry
 * that they are reading. The browser's own scroll anchoring is off, since some browsers lack it and it stops
 * working at the very top.
 */
export class Viewport {
  #onTop;
  #following = true;
  /** @type {HTMLElement | undefined} the entry that was revealed, which stays in view while media loads */
  #pinned;
  /** @type {{node: HTMLElement, top: number}[]} entries in view, and where they were */
  #anchors = [];
  /** Where this class last left the scroller. Any other position is the user's doing. */
  #position = 0;
  #abort = new AbortController();
  #resizes = new ResizeObserver(() => this.#settle());

  /** @param {() => void} onTop called while the top is near */
  constructor(onTop) {
    this.#onTop = onTop;
    const { signal } = this.#abort;
    this.#resizes.observe(scroller);
    this.#resizes.observe(byID("column"));
    scroller.addEventListener("scroll", () => this.#scrolled(), { signal, passive: true });
    scroller.addEventListener("click", (event) => this.#clicked(event), { signal });
    latest.onclick = () => {
      this.follow();
      scroller.focus();
    };
  }

  /** Goes to the end, and stays there. */
  follow() {
    this.#pinned = undefined;
    this.#following = true;
    this.#settle();
  }

  /** @param {HTMLElement} node */
  reveal(node) {
    this.#pinned = node;
    this.#settle();
  }

  /** Releases the revealed entry, so that new entries scroll the view again if it is at the end. */
  unpin() {
    this.#pinned = undefined;
  }

  close() {
    this.#abort.abort();
    this.#resizes.disconnect();
    latest.hidden = true;
  }

  #atEnd() {
    return scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < endSlack;
  }

  #scrolled() {
    if (scroller.scrollTop === this.#position) return;
    this.#following = this.#atEnd() || (this.#following && scroller.scrollTop > this.#position);
    this.#pinned = undefined;
    this.#settle(false);
  }

  /**
   * A card that the user opens, or a file that they step through, grows downwards, even at the end.
   * @param {MouseEvent} event
   */
  #clicked({ target }) {
    if (!(target instanceof Element && target.closest("summary, .versions"))) return;
    this.#pinned = undefined;
    this.#following = false;
  }

  /** @param {boolean} resized */
  #settle(resized = true) {
    const anchor = this.#anchors.find(({ node }) => node.isConnected);
    if (this.#pinned?.isConnected) {
      scroller.scrollTop = this.#pinned.offsetTop - endSlack;
      this.#following = false;
    } else if (this.#following) {
      if (resized) scroller.scrollTop = scroller.scrollHeight;
    } else if (anchor && anchor.node.offsetTop !== anchor.top) {
      scroller.scrollTop += anchor.node.offsetTop - anchor.top;
    }
    this.#following ||= this.#atEnd();
    this.#position = scroller.scrollTop;
    this.#anchors = this.#firstInView().map((node) => ({ node, top: node.offsetTop }));
    latest.hidden = this.#following;
    if (this.#position < topSlack) this.#onTop();
  }

  /** @returns {HTMLElement[]} two entries, in case one is replaced */
  #firstInView() {
    const nodes = /** @type {HTMLElement[]} */ ([...entries.children]);
    const first = nodes.findIndex((node) => node.offsetTop + node.offsetHeight > this.#position);
    return first < 0 ? nodes.slice(-1) : nodes.slice(first, first + 2);
  }
}
