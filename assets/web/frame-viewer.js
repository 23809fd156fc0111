import { element } from "./dom.js";
import { sandboxedFrame } from "./frame.js";
import { decodeHTML, Needs, outlineHTML } from "./frame-source.js";

/** @import { FrameReport } from "./frame.js" */

/** How much of a file Source shows. Laying out megabytes of minified script would stall the page. */
const sourceCharacters = 200_000;

/** A bar with a title and buttons, above a document. It can be enlarged to fill the window. */
class Panel {
  // Moving a frame would restart it, so the panel is always in a dialog, which is modal only while it is enlarged.
  #dialog = element("dialog", { onclose: () => this.#shrunk() });
  #enlarge = element("button", { onclick: () => (this.#dialog.open ? this.shrink() : this.#fillWindow()) }, "Enlarge");
  element = element("div", { className: "framed" }, this.#dialog);

  /**
   * @param {string} name the file's
   * @param {string} title
   * @param {HTMLElement[]} buttons
   * @param {...HTMLElement} content
   */
  constructor(name, title, buttons, ...content) {
    this.#dialog.ariaLabel = name;
    this.#dialog.append(element("div", { className: "framed-bar" }, element("bdi", { title }, title), this.#enlarge, ...buttons), ...content);
  }

  #fillWindow() {
    this.element.style.height = `${this.element.offsetHeight}px`; // so that the page behind it does not move
    this.#enlarge.textContent = "Close";
    this.#dialog.showModal();
  }

  shrink() {
    this.#dialog.close();
  }

  #shrunk() {
    this.element.style.height = "";
    this.#enlarge.textContent = "Enlarge";
  }
}

/** An HTML file, which is only text until the user presses Run. */
export class HTMLViewer {
  #name;
  #html;
  #panel;
  #cover;
  #needs = new Needs();
  #notice = element("p", { className: "framed-notice", role: "status" });
  #run = element("button", { className: "primary", onclick: () => (this.#frame ? this.#stop() : this.#start()) }, "Run");
  #toggleSource = element("button", { ariaPressed: "false", onclick: () => this.#showSource(this.#source.hidden) }, "Source");
  #source = element("pre", { hidden: true, tabIndex: 0, role: "group" });
  /** @type {HTMLIFrameElement | undefined} */
  #frame;
  /** The last thing that went wrong in this run. */
  #trouble = "";

  /**
   * @param {string} name
   * @param {ArrayBuffer} bytes
   */
  constructor(name, bytes) {
    this.#name = name;
    this.#html = decodeHTML(bytes);
    const { title, excerpt, addresses } = outlineHTML(this.#html);
    for (const address of addresses) this.#needs.add(address);
    this.#cover = element(
      "div",
      { className: "framed-cover" },
      excerpt && element("p", { className: "excerpt", dir: "auto" }, excerpt),
      element("p", { className: "facts" }, "Press Run to open this page in a sandbox, with no network and no access to your session."),
    );
    this.#source.ariaLabel = `Source of ${name}`;
    this.#toggleSource.toggleAttribute("data-repeatable");
    this.#panel = new Panel(name, title || name, [this.#toggleSource, this.#run], this.#notice, this.#cover, this.#source);
    this.element = this.#panel.element;
    this.#update();
  }

  /** @returns {boolean} */
  running() {
    return this.#frame !== undefined;
  }

  close() {
    this.#panel.shrink();
    this.#stop();
  }

  #start() {
    this.#trouble = "";
    this.#frame = sandboxedFrame({ html: this.#html, title: this.#name, onReport: (report) => this.#receive(report) });
    this.#cover.after(this.#frame);
    this.#showSource(false);
  }

  #stop() {
    if (this.#frame === document.activeElement) this.#run.focus();
    this.#frame?.remove();
    this.#frame = undefined;
    this.#update();
  }

  /** @param {boolean} shown */
  #showSource(shown) {
    if (shown && !this.#source.hasChildNodes()) {
      const rest = this.#html.length > sourceCharacters ? "\n\n… Download the file to read the rest." : "";
      this.#source.append(this.#html.slice(0, sourceCharacters), rest);
    }
    this.#source.hidden = !shown;
    this.#toggleSource.ariaPressed = String(shown);
    this.#update();
  }

  /** @param {FrameReport} report */
  #receive({ blocked, link, left, error, escape }) {
    if (!this.#frame) return;
    const clip = (/** @type {string} */ text) => text.slice(0, 200);
    if (typeof blocked === "string") this.#needs.add(clip(blocked));
    if (typeof error === "string") this.#trouble ||= `Its script failed: ${clip(error)}`;
    if (typeof link === "string") this.#trouble = /^(blob|data):/.test(link) ? "A page cannot save files here." : `Links are not followed here: ${clip(link)}`;
    if (typeof left === "string") {
      this.#needs.add(clip(left));
      this.#trouble = "The page was stopped, because it tried to go to another address.";
      this.#stop();
    }
    if (escape && this.#frame === document.activeElement) {
      this.#run.focus();
      this.#panel.shrink();
    }
    this.#update();
  }

  #update() {
    const notice = [this.#needs.describe(), this.#trouble].filter(Boolean).join("\n");
    if (this.#notice.textContent !== notice) this.#notice.textContent = notice;
    const action = this.#frame ? "Stop" : "Run";
    if (this.#run.textContent !== action) this.#run.textContent = action;
    this.#run.classList.toggle("primary", !this.#frame);
    this.element.classList.toggle("running", this.running());
    this.#cover.hidden = this.running() || !this.#source.hidden;
    if (this.#frame) this.#frame.hidden = !this.#source.hidden;
  }
}

/**
 * Shows a PDF in the browser's own viewer.
 * @param {string} name
 * @param {string} url an object URL of the type application/pdf, which a browser never reads as HTML
 * @returns {{element: HTMLElement, close: () => void}}
 */
export function pdfViewer(name, url) {
  if (!navigator.pdfViewerEnabled) {
    return { element: element("p", { className: "placeholder" }, "This browser has no PDF viewer. Download the file to open it."), close() {} };
  }
  const panel = new Panel(name, name, [], element("iframe", { title: name, src: `${url}#navpanes=0&view=FitH` }));
  return { element: panel.element, close: () => panel.shrink() };
}
