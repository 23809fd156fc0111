import { modal } from "./dialog.js";
import { describe, element, icon, iconButton } from "./dom.js";
import { countUnsent, imageKey, showUnsentCounts } from "./mark-storage.js";

const scales = [0.25, 0.5, 1, 2, 4, 8];
/** An image smaller than this is enlarged to fit while the user draws on it. */
const iconPixels = 100;
const pointTitle = "Draw boxes on the image, and write the agent a note for each";

/**
 * Shows an image over the page: fitted at first, then at the scale that + and - choose. Its Point button lets the
 * user draw boxes on it for the model.
 * @param {string} src a blob: or data: URL
 * @param {string} name
 * @param {object} [options]
 * @param {boolean} [options.pointing] whether to start as if Point had been pressed
 * @param {number} [options.size] the size that the image's pointButton was given
 */
export function zoom(src, name, { pointing = false, size } = {}) {
  const session = openSession();
  const image = element("img", { src, alt: name, draggable: false });
  const view = element("div", { className: "view fitted", tabIndex: 0, role: "group", ariaLabel: name, autofocus: true }, element("div", { className: "picture" }, image));
  const { level, larger, smaller, fit } = scaleControls(view, image);
  const problem = element("p", { className: "problem", role: "alert" });
  const point = element("button", { className: "point", title: pointTitle, ariaPressed: "false" }, icon("pencil"), "Point");
  const tools = element(
    "div",
    { className: "tools" },
    element("bdi", {}, name),
    level,
    element("button", { ariaLabel: "Zoom out", onclick: smaller }, "−"),
    element("button", { ariaLabel: "Zoom in", onclick: larger }, "+"),
    element("button", { onclick: fit }, "Fit"),
    point,
    iconButton("close", "Close", () => dialog.close()),
  );
  for (const step of tools.querySelectorAll("[aria-label^=Zoom]")) step.toggleAttribute("data-repeatable");
  const dialog = modal("zoom", name, tools, problem, element("div", { className: "panes" }, view));

  // The bytes are read at once, since the URL's owner may revoke it while the dialog is open.
  const original = fetch(src).then((response) => response.blob());
  const key = async () => imageKey(session, name, size ?? (await original).size);
  /** @type {Promise<{focus(): void}> | undefined} */
  let editor;
  /** @param {boolean} on */
  const setPointing = async (on) => {
    try {
      editor ??= import("./mark-editor.js").then(async ({ openEditor }) => openEditor({ dialog, view, image, session, name, original: await original, key: await key() }));
      const opened = await editor;
      problem.textContent = "";
      dialog.classList.toggle("pointing", on);
      point.ariaPressed = String(on);
      if (on) opened.focus();
    } catch (error) {
      editor = undefined;
      problem.textContent = `Could not start pointing: ${describe(error)}`;
    }
  };
  point.onclick = () => setPointing(point.ariaPressed !== "true");
  if (pointing) setPointing(true);
  const showUnsent = async () => {
    const [found] = await Promise.all([key(), original]);
    if (!editor && countUnsent(found) > 0) await setPointing(true);
  };
  showUnsent().catch(() => {}); // Point reports an image that cannot be read

  /** @type {Record<string, (() => void) | undefined>} */
  const keys = { "+": larger, "=": larger, "-": smaller, 0: fit };
  dialog.onkeydown = (event) => {
    if (!event.ctrlKey && !event.metaKey && !(event.target instanceof HTMLTextAreaElement)) keys[event.key]?.();
  };
}

/**
 * Makes the button that opens an image ready for pointing. It shows how many of the image's boxes are unsent.
 * @param {{name: string, size: number}} file
 * @param {() => Promise<string | undefined> | string} source gives the image's URL, unless it failed to load
 * @returns {HTMLButtonElement}
 */
export function pointButton({ name, size }, source) {
  const button = element("button", { type: "button", className: "link point", title: pointTitle, ariaLabel: `Point at ${name}` }, "Point");
  button.onclick = async () => {
    const src = await source();
    if (src && !document.querySelector("dialog.zoom[open]")) zoom(src, name, { pointing: true, size });
  };
  button.dataset.image = imageKey(openSession(), name, size);
  showUnsentCounts([button]);
  return button;
}

/** @returns {string} */
function openSession() {
  return new URLSearchParams(location.search).get("session") ?? "";
}

/**
 * Keeps an image at the chosen scale, or fitted to its view.
 * @param {HTMLElement} view
 * @param {HTMLImageElement} image
 */
function scaleControls(view, image) {
  const level = element("output", {}, "Fitted");
  /** Zero fits the image to the view. */
  let scale = 0;

  const resize = () => {
    if (!image.naturalWidth || !view.isConnected) return;
    const padding = 2 * parseFloat(getComputedStyle(view).paddingLeft);
    const long = Math.max(image.naturalWidth, image.naturalHeight);
    const largest = long < iconPixels && view.closest(".pointing") ? Math.max(...scales) : 1;
    view.classList.toggle("pixels", (scale || largest) > 2);
    const fitting = Math.min(largest, (view.offsetWidth - padding) / image.naturalWidth, (view.offsetHeight - padding) / image.naturalHeight);
    image.width = Math.max(1, Math.floor(image.naturalWidth * (scale || fitting)));
  };
  /** @param {number} chosen */
  const rescale = (chosen) => {
    const x = (view.scrollLeft + view.clientWidth / 2) / view.scrollWidth;
    const y = (view.scrollTop + view.clientHeight / 2) / view.scrollHeight;
    scale = chosen;
    view.classList.toggle("fitted", scale === 0);
    resize();
    level.value = scale ? `${scale * 100}%` : "Fitted";
    view.scrollTo(x * view.scrollWidth - view.clientWidth / 2, y * view.scrollHeight - view.clientHeight / 2);
  };
  const larger = () => rescale(scales.find((step) => Math.floor(step * image.naturalWidth) > image.width) ?? Math.max(...scales));
  const smaller = () => rescale(scales.findLast((step) => Math.ceil(step * image.naturalWidth) < image.width) ?? 0);
  const fit = () => rescale(0);
  image.onclick = () => (scale ? fit() : larger());
  image.onload = resize;
  new ResizeObserver(resize).observe(view, { box: "border-box" });
  return { level, larger, smaller, fit };
}
