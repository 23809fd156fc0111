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

/**
 * @param {HTMLImageElement} image shows the file
 * @param {Blob} file an SVG is in the wrapper that frame-svg.js makes
 * @returns {Promise<Picture>}
 */
export async function readPicture(image, file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  await image.decode();
  const vector = file.type.startsWith("image/svg");
  const own = vector ? userUnits(image, await rootAttributes(file)) : storedPixels(image, jpegOrientation(bytes));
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

/**
 * Reads the root element of the SVG inside a wrapper. DOMParser would report each of the file's styles as a breach
 * of the page's policy.
 * @param {Blob} wrapper
 * @returns {Promise<Map<string, string>>}
 */
async function rootAttributes(wrapper) {
  const [, encoded = ""] = (await wrapper.text()).split(";base64,");
  // Dropping NUL makes the markup of a UTF-16 file readable.
  const markup = atob(encoded.slice(0, encoded.indexOf('"'))).replaceAll("\0", "").replace(/<!--[^]*?-->/g, "");
  const list = /<(?:[\w.-]+:)?svg((?:\s+[^\s=>]+\s*=\s*(?:"[^"]*"|'[^']*'))*)/.exec(markup)?.[1] ?? "";
  return new Map([...list.matchAll(/([^\s=]+)\s*=\s*(["'])([^]*?)\2/g)].map((match) => [match[1], match[3]]));
}

/**
 * @param {HTMLImageElement} image
 * @param {Map<string, string>} root the attributes of the svg element
 * @returns {Picture["own"]}
 */
function userUnits({ naturalWidth: width, naturalHeight: height }, root) {
  const stated = (root.get("viewBox") ?? "").trim().split(/[\s,]+/).map(Number);
  const hasViewBox = stated.length === 4 && stated[2] > 0 && stated[3] > 0;
  const viewBox = hasViewBox ? stated : [0, 0, width, height];
  const fitting = root.get("preserveAspectRatio") ?? "";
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
    explanation: `The original is an SVG with ${hasViewBox ? `the viewBox ${viewBox.join(" ")}` : "no viewBox"}.`,
    map: (rect) => ({
      x: round(left + (rect.x - offsetX) / scaleX),
      y: round(top + (rect.y - offsetY) / scaleY),
      width: round(rect.width / scaleX),
      height: round(rect.height / scaleY),
    }),
  };
}
