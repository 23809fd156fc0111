// What pointing needs to know of an image's file: its size, and how a box on it maps to the file's own coordinates.

/** @import { Rect } from "./mark-storage.js" */

/**
 * An image as it is shown, which is upright. Boxes are in its pixels.
 * @typedef {object} Picture
 * @property {HTMLImageElement} image
 * @property {number} width
 * @property {number} height
 * @property {boolean} vector whether the file has no pixels of its own
 * @property {string} hash of the file's bytes
 * @property {{label: string, explanation: string, map(rect: Rect): Rect}} [own] the file's coordinates, if they are not those shown
 */

/** An SVG smaller than this, such as an icon, is drawn at enlargedSide. */
const smallestSide = 300;
const enlargedSide = 1000;
/** An SVG that has neither a size nor a viewBox is searched for content within a square of this side. */
const searchedSide = 2000;

/**
 * @param {HTMLImageElement} image shows the file; an SVG is replaced by a copy that has a size in pixels
 * @param {Blob} file
 * @returns {Promise<Picture>}
 */
export async function readPicture(image, file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  await image.decode();
  const vector = file.type.startsWith("image/svg");
  const own = vector ? await sizeSVG(image, decodeXML(bytes)) : storedPixels(image, jpegOrientation(bytes));
  return { image, width: image.naturalWidth, height: image.naturalHeight, vector, hash: hash(bytes), own };
}

/**
 * Returns the 32-bit FNV-1a hash. crypto.subtle is absent over plain http.
 * @param {Uint8Array} bytes
 */
function hash(bytes) {
  let sum = 0x811c9dc5;
  for (let i = 0; i < bytes.length; i++) sum = Math.imul(sum ^ bytes[i], 0x01000193);
  return (sum >>> 0).toString(16);
}

/**
 * @param {Uint8Array} bytes
 * @returns {number} EXIF's number for how a JPEG is stored, from 1 (upright) to 8
 */
function jpegOrientation(bytes) {
  const [startOfImage, app1, exif, orientationTag] = [0xffd8, 0xffe1, 0x45786966, 0x0112];
  const data = new DataView(bytes.buffer);
  try {
    if (data.getUint16(0) !== startOfImage) return 1;
    let segment = 2;
    while (data.getUint16(segment) !== app1 || data.getUint32(segment + 4) !== exif) {
      if (bytes[segment] !== 0xff) return 1;
      segment += 2 + data.getUint16(segment + 2);
    }
    const tiff = segment + 10;
    const littleEndian = bytes[tiff] === "I".charCodeAt(0);
    const directory = tiff + data.getUint32(tiff + 4, littleEndian);
    for (let i = 0; i < data.getUint16(directory, littleEndian); i++) {
      const entry = directory + 2 + 12 * i;
      if (data.getUint16(entry, littleEndian) === orientationTag) return data.getUint16(entry + 8, littleEndian);
    }
  } catch {
    // An offset points past the file's end. A browser shows such an image as it is stored.
  }
  return 1;
}

/**
 * @param {HTMLImageElement} image
 * @param {number} orientation
 * @returns {Picture["own"]}
 */
function storedPixels({ naturalWidth, naturalHeight }, orientation) {
  if (orientation < 2 || orientation > 8) return undefined;
  const sideways = orientation >= 5;
  const size = sideways ? `${naturalHeight}×${naturalWidth}` : `${naturalWidth}×${naturalHeight}`;
  return {
    label: "as stored",
    explanation: `The file stores ${size} px, which EXIF orientation ${orientation} turns upright.`,
    map({ x, y, width, height }) {
      if ([2, 3, 6, 7].includes(orientation)) x = naturalWidth - x - width;
      if ([3, 4, 7, 8].includes(orientation)) y = naturalHeight - y - height;
      return sideways ? { x: y, y: x, width: height, height: width } : { x, y, width, height };
    },
  };
}

/** @param {Uint8Array} bytes */
function decodeXML(bytes) {
  const declared = /^<\?xml[^>]*encoding\s*=\s*["']([\w-]+)/.exec(new TextDecoder().decode(bytes.subarray(0, 200)))?.[1];
  const marked = { 0xff: "utf-16le", 0xfe: "utf-16be" }[bytes[0]];
  return new TextDecoder(marked ?? declared ?? "utf-8").decode(bytes).replace(/^<\?xml\s[^>]*>/, "");
}

/**
 * Shows an SVG at a size in pixels. One that states none is laid out anew for every size of its element, so a box
 * would not stay on what it was drawn around.
 * @param {HTMLImageElement} image
 * @param {string} source
 * @returns {Promise<Picture["own"]>}
 */
async function sizeSVG(image, source) {
  const root = svgRoot(source);
  const isAbsolute = (/** @type {string} */ name) => /^\s*[\d.]+[a-z]*\s*$/.test(root.attributes.get(name) ?? "");
  let [width, height] = [image.naturalWidth, image.naturalHeight];
  let viewBox = (root.attributes.get("viewBox") ?? "").trim().split(/[\s,]+/).map(Number);
  const hasViewBox = viewBox.length === 4 && viewBox[2] > 0 && viewBox[3] > 0;
  if (hasViewBox && !isAbsolute("width") && !isAbsolute("height")) [, , width, height] = viewBox;
  if (!hasViewBox && !(isAbsolute("width") && isAbsolute("height"))) {
    const [right, bottom] = await contentCorner(root.urlWith({ width: searchedSide, height: searchedSide }));
    // Content that reaches the edge is sized in percent, and fills any size.
    if (!isAbsolute("width") && right < searchedSide) width = Math.max(width, right);
    if (!isAbsolute("height") && bottom < searchedSide) height = Math.max(height, bottom);
  }
  if (!hasViewBox) viewBox = [0, 0, width, height];

  const scale = Math.max(width, height) < smallestSide ? enlargedSide / Math.max(width, height) : 1;
  [width, height] = [width, height].map((side) => Math.max(1, Math.round(side * scale)));
  image.src = root.urlWith({ width, height, viewBox: viewBox.join(" ") });
  await image.decode();
  return userUnits(width, height, viewBox, root.attributes.get("preserveAspectRatio") ?? "");
}

/**
 * Finds an SVG's root tag. DOMParser would report each of the file's styles as a breach of the page's policy.
 * @param {string} source
 */
function svgRoot(source) {
  const tags = source.matchAll(/<!--[^]*?-->|<((?:[\w.-]+:)?svg)((?:\s+[^\s=>]+\s*=\s*(?:"[^"]*"|'[^']*'))*)/g);
  for (const { 0: tag, 1: name, 2: list, index } of tags) {
    if (!name) continue;
    const attributes = new Map([...list.matchAll(/([^\s=]+)\s*=\s*(["'])([^]*?)\2/g)].map((match) => [match[1], match[3]]));
    /**
     * Returns a data: URL, which unlike a blob: URL does not have the page's origin.
     * @param {Record<string, string | number>} changes to the root's attributes
     */
    const urlWith = (changes) => {
      const changed = Object.entries({ ...Object.fromEntries(attributes), ...changes }).map(([key, value]) => ` ${key}="${String(value).replaceAll('"', "&quot;")}"`);
      return `data:image/svg+xml;charset=utf-8,${encodeURIComponent(`${source.slice(0, index)}<${name}${changed.join("")}${source.slice(index + tag.length)}`)}`;
    };
    return { attributes, urlWith };
  }
  throw new Error("the file has no svg element");
}

/**
 * @param {string} src an image of searchedSide by searchedSide
 * @returns {Promise<number[]>} the bottom right corner of what is not transparent
 */
async function contentCorner(src) {
  const image = Object.assign(new Image(), { src });
  await image.decode();
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(searchedSide, searchedSide).getContext("2d"));
  context.drawImage(image, 0, 0);
  const { data } = context.getImageData(0, 0, searchedSide, searchedSide);
  let [right, bottom] = [0, 0];
  for (let pixel = 0; pixel < searchedSide ** 2; pixel++) {
    if (data[4 * pixel + 3] === 0) continue;
    right = Math.max(right, (pixel % searchedSide) + 1);
    bottom = Math.floor(pixel / searchedSide) + 1;
  }
  return [right, bottom];
}

/**
 * @param {number} width
 * @param {number} height
 * @param {number[]} viewBox
 * @param {string} fitting the value of preserveAspectRatio
 * @returns {Picture["own"]}
 */
function userUnits(width, height, viewBox, fitting) {
  const [left, top, across, down] = viewBox;
  const stretched = [width / across, height / down];
  const even = fitting.includes("slice") ? Math.max(...stretched) : Math.min(...stretched);
  const [scaleX, scaleY] = fitting.includes("none") ? stretched : [even, even];
  const share = (/** @type {string} */ axis) => (fitting.includes(`${axis}Min`) ? 0 : fitting.includes(`${axis}Max`) ? 1 : 0.5);
  const [offsetX, offsetY] = [(width - across * scaleX) * share("x"), (height - down * scaleY) * share("Y")];
  // Enough decimals to tell two neighbouring pixels apart.
  const decimals = Math.max(0, Math.ceil(Math.log10(Math.max(scaleX, scaleY)) - 0.01));
  const round = (/** @type {number} */ value) => Number(value.toFixed(decimals));
  return {
    label: "SVG units",
    explanation: `The original is an SVG that spans ${across}×${down} units from ${left}, ${top}.`,
    map: (rect) => ({
      x: round(left + (rect.x - offsetX) / scaleX),
      y: round(top + (rect.y - offsetY) / scaleY),
      width: round(rect.width / scaleX),
      height: round(rect.height / scaleY),
    }),
  };
}
