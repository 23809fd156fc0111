import { element } from "./dom.js";

/**
 * What a frame tells the page. The document in the frame can forge all of it.
 * @typedef {object} FrameReport
 * @property {unknown} [message] what the document posted to its parent
 * @property {string} [blocked] the address of something that it could not load
 * @property {string} [link] the address of a link that was clicked, and not followed
 * @property {string} [left] the address that it tried to go to, which has ended it
 * @property {string} [error] the message of an error that its script did not catch
 * @property {boolean} [escape] whether Escape was pressed in it
 */

/**
 * Makes a frame that runs HTML with an opaque origin and no network. Inline scripts and styles work, and so does
 * whatever comes from a data: or blob: URL. The HTML starts when the frame is added to the page, and starts again
 * if the frame is moved. Once it runs, it receives what the page posts to the frame's contentWindow.
 * @param {object} options
 * @param {string} options.html
 * @param {string} options.title the frame's accessible name
 * @param {(data: any) => void} [options.onMessage] gets what the document posts to its parent, which is untrusted
 * @param {(report: FrameReport) => void} [options.onReport] gets every other report
 * @returns {HTMLIFrameElement}
 */
export function sandboxedFrame({ html, title, onMessage, onReport }) {
  const frame = element("iframe", { title, referrerPolicy: "no-referrer" });
  // Without allow-forms a form has no submit event. The frame's policy keeps the form from being sent.
  frame.setAttribute("sandbox", "allow-scripts allow-forms");
  // An export has no server, so it carries the frame's host document itself.
  const host = document.getElementById("frame-host")?.dataset.html;
  if (host) frame.srcdoc = host;
  else frame.src = "frame.html";
  frame.addEventListener("load", () => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }) => ("message" in data ? onMessage?.(data.message) : onReport?.(data));
    frame.contentWindow?.postMessage({ html, title }, "*", [port2]);
  });
  return frame;
}
