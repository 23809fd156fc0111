// An SVG file is inert in an img element, but the user can open the image in a tab of its own, where its script
// would run. So the page shows only a wrapper of its own making, in which the file is again an image.

import { element } from "./dom.js";
import { decodeHTML } from "./frame-source.js";

/** The side of the square in which a drawing that states no size is looked for. */
const searchPixels = 4000;
/** The side of the canvas on which a drawing is inspected. */
const samplePixels = 500;
/** The longer side of a drawing that states only its proportions. */
const scalablePixels = 720;

/** @typedef {{width: number, height: number}} Size */

/**
 * Returns an SVG image that shows the file at a definite size, on a backdrop against which it can be read.
 * It runs no script and loads nothing, wherever it is opened. It throws if the file is damaged.
 * @param {Blob} file
 * @returns {Promise<Blob>}
 */
export async function inertSVG(file) {
  const decode = (/** @type {BlobPart} */ content) => decoded(new Blob([content], { type: "image/svg+xml" }));
  const image = await decode(file).catch(async () => decode(asXML(decodeHTML(await file.arrayBuffer()))));
  const stated = statedSize(await file.text(), image);
  const searched = stated ?? { width: searchPixels, height: searchPixels };
  const { extent, light } = inspect(await decoded(wrap(image.src, searched, "none")), searched);
  return wrap(image.src, stated ?? extent ?? { width: scalablePixels, height: (scalablePixels * 2) / 3 }, light ? "#1b1d24" : "#fff");
}

/**
 * Mends what an SVG may have inside a web page, but not as a file: no namespaces, HTML's entities, and a bare "&".
 * It drops the XML declaration, which may name the wrong encoding, or follow a blank line.
 * @param {string} source
 * @returns {string}
 */
function asXML(source) {
  const withNamespaces = (/** @type {string} */ tag) =>
    tag +
    (/\sxmlns\s*=/.test(tag) ? "" : ` xmlns="http://www.w3.org/2000/svg"`) +
    (/\sxmlns:xlink\s*=/.test(tag) ? "" : ` xmlns:xlink="http://www.w3.org/1999/xlink"`);
  const numbered = (/** @type {string} */ entity) => {
    const text = element("textarea", { innerHTML: entity }).value; // The content of a textarea is never markup.
    return text === entity ? entity : [...text].map((character) => `&#${character.codePointAt(0)};`).join("");
  };
  return source
    .replace(/<\?xml\s[^>]*>/, "")
    .replace(/(<!\[CDATA\[[^]*?(?:\]\]>|$))|(&#?\w+;)|&/g, (_, literal, entity) => literal ?? (entity ? numbered(entity) : "&amp;"))
    .replace(/<svg(?=[\s>])(?:[^>/]|\/(?!>))*/g, withNamespaces);
}

/**
 * @param {string} url the drawing's data: URL
 * @param {Size} size
 * @param {string} backdrop a colour
 * @returns {Blob}
 */
function wrap(url, { width, height }, backdrop) {
  const size = `width="${width}" height="${height}"`;
  // The backdrop is fixed, so a drawing must not change its colours with the user's theme.
  const start = `<svg xmlns="http://www.w3.org/2000/svg" ${size} viewBox="0 0 ${width} ${height}" style="color-scheme: only light">`;
  return new Blob([start, `<rect ${size} fill="${backdrop}"/><image ${size} href="`, url, `"/></svg>`], { type: "image/svg+xml" });
}

/**
 * @param {Blob} svg
 * @returns {Promise<HTMLImageElement>} an image that is not on the page, and whose src is a data: URL
 */
async function decoded(svg) {
  const image = new Image();
  image.src = await dataURL(svg);
  await image.decode();
  return image;
}

/**
 * Unlike an object URL, a data URL needs nobody to free it.
 * @param {Blob} blob
 * @returns {Promise<string>}
 */
export function dataURL(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

/**
 * @param {string} source
 * @param {HTMLImageElement} image
 * @returns {Size | undefined} the size that follows from the root element's width, height and viewBox, if any does
 */
function statedSize(source, { naturalWidth, naturalHeight }) {
  // Dropping NUL makes the markup of a UTF-16 file readable.
  const markup = source.slice(0, 1 << 20).replaceAll("\0", "").replace(/<!--[^]*?-->/g, "");
  const root = /<(?:\w+:)?svg\b[^>]*/.exec(markup)?.[0] ?? "";
  const [hasWidth, hasHeight] = ["width", "height"].map((side) => new RegExp(`\\s${side}\\s*=\\s*["']\\s*[\\d.]+[a-z\\d+]*\\s*["']`).test(root));
  const [, , width, height] = (/\sviewBox\s*=\s*["']([^"']*)/.exec(root)?.[1] ?? "").trim().split(/[\s,]+/).map(Number);
  const hasViewBox = width > 0 && height > 0;
  if ((hasWidth && hasHeight) || (hasViewBox && (hasWidth || hasHeight))) return { width: naturalWidth, height: naturalHeight };
  if (!hasViewBox) return undefined;
  const scale = Math.max(1, scalablePixels / Math.max(width, height));
  return { width: Math.ceil(width * scale), height: Math.ceil(height * scale) };
}

/**
 * Draws an image to see what it paints.
 * @param {HTMLImageElement} image
 * @param {Size} size
 * @returns {{extent?: Size, light: boolean}} the size that holds the paint with a margin, and whether the drawing is
 *   made for a dark background
 */
function inspect(image, { width, height }) {
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(samplePixels, samplePixels).getContext("2d"));
  context.scale(samplePixels / width, samplePixels / height);
  context.drawImage(image, 0, 0, width, height);
  let data;
  try {
    data = context.getImageData(0, 0, samplePixels, samplePixels).data;
  } catch {
    return { light: false }; // Some browsers hide the pixels of an SVG that holds HTML.
  }
  let [left, top, right, bottom, painted, pale, dark] = [samplePixels, samplePixels, 0, 0, 0, 0, 0];
  for (let at = 0; at < data.length; at += 4) {
    if (data[at + 3] < 16) continue;
    const [x, y] = [(at / 4) % samplePixels, Math.floor(at / 4 / samplePixels)];
    [left, top, right, bottom] = [Math.min(left, x), Math.min(top, y), Math.max(right, x + 1), y + 1];
    painted++;
    if (Math.min(data[at], data[at + 1], data[at + 2]) > 200) pale++;
    else if (Math.max(data[at], data[at + 1], data[at + 2]) < 130) dark++;
  }
  const light = painted < samplePixels ** 2 * 0.9 && pale > 0 && dark < pale / 200;
  // A drawing that reaches both far edges is laid out in percent, and fills any size.
  if (painted === 0 || Math.min(right, bottom) === samplePixels) return { light };
  const margin = Math.min(left, top, 4);
  return { light, extent: { width: ((right + margin) * width) / samplePixels, height: ((bottom + margin) * height) / samplePixels } };
}
