import { modal } from "./dialog.js";
import { element, iconButton } from "./dom.js";

const scales = [0.25, 0.5, 1, 2, 4, 8];

/**
 * Shows an image over the page: fitted at first, then at the scale that + and - choose.
 * @param {string} src
 * @param {string} name
 */
export function zoom(src, name) {
  const image = element("img", { src, alt: name });
  const view = element("div", { className: "view fitted", tabIndex: 0, role: "group", ariaLabel: name, autofocus: true }, image);
  const level = element("output", {}, "Fitted");
  const fitted = () => view.classList.contains("fitted");

  /** @param {number} scale zero fits the image to the window */
  const rescale = (scale) => {
    const x = (view.scrollLeft + view.clientWidth / 2) / view.scrollWidth;
    const y = (view.scrollTop + view.clientHeight / 2) / view.scrollHeight;
    view.classList.toggle("fitted", scale === 0);
    view.classList.toggle("pixels", scale > 2);
    if (scale) image.width = image.naturalWidth * scale;
    else image.removeAttribute("width");
    level.value = scale ? `${scale * 100}%` : "Fitted";
    view.scrollTo(x * view.scrollWidth - view.clientWidth / 2, y * view.scrollHeight - view.clientHeight / 2);
  };
  const larger = () => rescale(scales.find((scale) => Math.floor(scale * image.naturalWidth) > image.width) ?? Math.max(...scales));
  const smaller = () => rescale(scales.findLast((scale) => scale * image.naturalWidth < image.width) ?? 0);
  const fit = () => rescale(0);
  image.onclick = () => (fitted() ? larger() : fit());

  const tools = element(
    "div",
    { className: "tools" },
    element("bdi", {}, name),
    level,
    element("button", { ariaLabel: "Zoom out", onclick: smaller }, "−"),
    element("button", { ariaLabel: "Zoom in", onclick: larger }, "+"),
    element("button", { onclick: fit }, "Fit"),
    iconButton("close", "Close", () => dialog.close()),
  );
  for (const step of tools.querySelectorAll("[aria-label^=Zoom]")) step.toggleAttribute("data-repeatable");
  const dialog = modal("zoom", name, tools, view);
  /** @type {Record<string, (() => void) | undefined>} */
  const keys = { "+": larger, "=": larger, "-": smaller, 0: fit };
  dialog.onkeydown = (event) => {
    if (!event.ctrlKey && !event.metaKey) keys[event.key]?.();
  };
}
