import { request, sessionPath } from "./api.js";
import { describe, element, loadStyles } from "./dom.js";
import { inertSVG } from "./frame-svg.js";
import { zoom } from "./zoom.js";

await loadStyles("drawing.css");

/** Frees an image's object URL once the image has left the page for good. */
const urls = new FinalizationRegistry((/** @type {string} */ url) => URL.revokeObjectURL(url));

/**
 * Adds a button that shows the workspace's file which a Markdown image names. Nothing is read until it is pressed,
 * and each press reads the file as it is then.
 * @param {HTMLElement} label the image's text, with the file's path in data-image
 * @param {string} session
 */
export function offerImage(label, session) {
  const path = label.dataset.image ?? "";
  const button = element("button", { type: "button" });
  const problem = element("span", { className: "problem", role: "alert" });
  const stage = element("span", { className: "stage" });

  /** @param {HTMLElement} [picture] */
  const show = (picture) => {
    const words = picture ? "Hide image" : "Show image";
    stage.replaceChildren(picture ?? "");
    stage.hidden = !picture;
    Object.assign(button, { textContent: words, ariaLabel: `${words} ${path}` });
  };
  button.onclick = async () => {
    problem.replaceChildren();
    if (!stage.hidden) return show();
    try {
      const image = await loadImage(session, path);
      image.alt = label.textContent ?? path;
      show(element("button", { className: "zoomable", ariaLabel: `Zoom ${path}`, onclick: () => zoom(image.src, path) }, image));
    } catch (error) {
      problem.replaceChildren(`Could not show this image: ${describe(error)}.`);
    }
  };
  show();
  // A button must not be inside a link.
  (label.closest("a") ?? label).after(element("span", { className: "named-image" }, button, problem, stage));
}

/**
 * @param {string} session
 * @param {string} path
 * @returns {Promise<HTMLImageElement>}
 */
async function loadImage(session, path) {
  const response = await request(`${sessionPath(session)}/commands/ReadImage`, { method: "POST", body: JSON.stringify({ path }) });
  const file = await response.blob();
  const image = element("img", { src: URL.createObjectURL(file.type === "image/svg+xml" ? await inertSVG(file) : file) });
  urls.register(image, image.src);
  await new Promise((resolve, reject) => {
    image.onload = resolve;
    image.onerror = () => reject(new Error("this browser cannot decode it"));
  });
  return image;
}
