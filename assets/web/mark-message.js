// Makes what the model gets: a copy of the image with numbered boxes on it, and the text that goes with it.

/** @import { Picture } from "./mark-picture.js" */
/** @import { Box, Rect } from "./mark-storage.js" */

/** The server makes a smaller copy of an image past either limit (internal/media), which would shift the coordinates. */
const maxSide = 2000;
const maxBytes = 3 * 1024 ** 2;
/** An image smaller than this is enlarged, or the numbers would hide it. */
const minSide = 200;
/** The same as --mark in marks.css. */
const markColour = "#d9114b";

/**
 * @param {Picture} picture
 * @returns {{width: number, height: number}} the size of the marked copy
 */
function copySize({ width, height }) {
  const long = Math.max(width, height);
  const scale = long < minSide ? Math.ceil((2 * minSide) / long) : Math.min(1, maxSide / long);
  return { width: Math.max(1, Math.round(width * scale)), height: Math.max(1, Math.round(height * scale)) };
}

/**
 * @param {Picture} picture
 * @param {Rect} rect
 * @returns {Rect} the same place in the marked copy
 */
function inCopy(picture, rect) {
  const copy = copySize(picture);
  const [scaleX, scaleY] = [copy.width / picture.width, copy.height / picture.height];
  const [x, y] = [Math.min(copy.width - 1, Math.round(rect.x * scaleX)), Math.min(copy.height - 1, Math.round(rect.y * scaleY))];
  return { x, y, width: Math.max(1, Math.round((rect.x + rect.width) * scaleX) - x), height: Math.max(1, Math.round((rect.y + rect.height) * scaleY) - y) };
}

/** @param {Picture} picture */
function hasOtherPixels(picture) {
  return !picture.vector && copySize(picture).width + copySize(picture).height !== picture.width + picture.height;
}

/** @param {Rect} rect */
export function formatRect({ x, y, width, height }) {
  return `x ${x}, y ${y}, width ${width}, height ${height}`;
}

/**
 * Returns a box's paragraph of the message, without its number.
 * @param {Picture} picture
 * @param {Box} box
 */
export function describeBox(picture, box) {
  const places = [`marked image: ${formatRect(inCopy(picture, box))}`];
  if (hasOtherPixels(picture)) places.push(`original: ${formatRect(box)}`);
  if (picture.own) places.push(`${picture.own.label}: ${formatRect(picture.own.map(box))}`);
  return [...(box.note.trim() || "(no note)").split("\n"), ...places].join("\n   ");
}

/**
 * @param {Picture} picture
 * @param {string} name
 * @param {Box[]} boxes
 */
export function messageText(picture, name, boxes) {
  const { width, height } = copySize(picture);
  const sizes = [`The marked image is attached, at ${width}×${height} px.`];
  if (hasOtherPixels(picture)) sizes.push(`The original is ${picture.width}×${picture.height} px.`);
  else if (!picture.vector) sizes.push("The original has the same size.");
  if (picture.own) sizes.push(picture.own.explanation);
  return [
    `I drew ${boxes.length === 1 ? "a numbered box" : `${boxes.length} numbered boxes`} on ${name}:`,
    ...boxes.map((box, i) => `${i + 1}. ${describeBox(picture, box)}`),
    `${sizes.join(" ")} A box's x and y are its top left corner.`,
  ].join("\n\n");
}

/**
 * Chooses the colour behind an image's transparent parts: white, unless the image is drawn in light colours alone.
 * @param {HTMLImageElement} image
 */
export function backdrop(image) {
  const side = 128;
  const context = newContext(side, side);
  context.drawImage(image, 0, 0, side, side);
  const { data } = context.getImageData(0, 0, side, side);
  let [light, all] = [0, 0];
  for (let i = 0; i < data.length; i += 4) {
    all += data[i + 3];
    if (Math.min(data[i], data[i + 1], data[i + 2]) > 200) light += data[i + 3];
  }
  const mostlyTransparent = all < (255 * side * side) / 2;
  return mostlyTransparent && light > all / 2 ? "#1b1d24" : "#fff";
}

/**
 * @param {Picture} picture
 * @param {string} name
 * @param {Box[]} boxes
 * @returns {Promise<File>}
 */
export async function markedImage(picture, name, boxes) {
  const { width, height } = copySize(picture);
  const context = newContext(width, height);
  context.fillStyle = backdrop(picture.image);
  context.fillRect(0, 0, width, height);
  context.imageSmoothingEnabled = width <= picture.width;
  context.imageSmoothingQuality = "high";
  context.drawImage(picture.image, 0, 0, width, height);

  const line = Math.max(2, Math.round(Math.max(width, height) / 400));
  const rects = boxes.map((box) => inCopy(picture, box));
  for (const rect of rects) drawOutline(context, rect, line);
  /** @type {Rect[]} */
  const labels = [];
  for (const rect of rects) labels.push(drawNumber(context, rect, line, labels));

  const stem = [...name.replace(/^.*[\\/]/, "").replace(/(-marked)?\.\w+(?=( \(\w+\))?$)/, "")].slice(0, 60).join("");
  const png = await encode(context.canvas, "image/png");
  if (png.size <= maxBytes) return new File([png], `${stem}-marked.png`);
  return new File([await encode(context.canvas, "image/jpeg")], `${stem}-marked.jpg`);
}

/**
 * Draws a line centred on the box's edge, with a white rim that sets it off from any colour.
 * @param {CanvasRenderingContext2D} context
 * @param {Rect} rect
 * @param {number} line
 */
function drawOutline(context, { x, y, width, height }, line) {
  const toWholePixels = (line % 2) / 2;
  for (const style of [{ strokeStyle: "#fff", lineWidth: line + 2 }, { strokeStyle: markColour, lineWidth: line }]) {
    Object.assign(context, style).strokeRect(x + toWholePixels, y + toWholePixels, width, height);
  }
}

/**
 * Draws the next number at a corner of its box: outside if there is room, and clear of the earlier numbers.
 * @param {CanvasRenderingContext2D} context
 * @param {Rect} rect
 * @param {number} line
 * @param {Rect[]} earlier
 * @returns {Rect} where the number is
 */
function drawNumber(context, rect, line, earlier) {
  const { canvas } = context;
  const number = String(earlier.length + 1);
  const height = Math.min(canvas.height, 8 + 6 * line);
  const width = Math.round(height * (0.55 + 0.45 * number.length));
  const lefts = [rect.x - Math.floor(line / 2), rect.x + rect.width - width, rect.x + width].map((x) => Math.max(0, Math.min(x, canvas.width - width)));
  const tops = [rect.y - height, rect.y + rect.height, Math.min(rect.y, canvas.height - height)].filter((y) => y >= 0 && y + height <= canvas.height);
  const places = tops.flatMap((y) => lefts.map((x) => ({ x, y, width, height })));
  const overlap = (/** @type {Rect} */ a, /** @type {Rect} */ b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
  const place = places.find((free) => !earlier.some((taken) => overlap(free, taken))) ?? places[0];

  context.fillStyle = markColour;
  context.fillRect(place.x, place.y, width, height);
  Object.assign(context, { fillStyle: "#fff", font: `bold ${Math.round(0.75 * height)}px sans-serif`, textAlign: "center", textBaseline: "middle" });
  context.fillText(number, place.x + width / 2, place.y + 0.55 * height);
  return place;
}

/**
 * @param {number} width
 * @param {number} height
 */
function newContext(width, height) {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { willReadFrequently: true }));
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {string} type
 * @returns {Promise<Blob>}
 */
function encode(canvas, type) {
  return new Promise((resolve, reject) => canvas.toBlob((blob) => (blob ? resolve(blob) : reject(new Error("the browser could not draw the marked image"))), type, 0.85));
}
