// Runs in a sandboxed frame, never in the page. It has KaTeX typeset a formula, and answers with a PNG of it. An
// image can sit on a line of text, and 200 of them cost the page little, which is not true of frames.

import { decodeText, runScript, serve } from "./drawing-frame.js";

/** @import { Job } from "./drawing-library.js" */

/** @type {any} */
let library;
/** KaTeX's style sheet without its fonts. */
let rules = "";
/** @type {{face: FontFace, rule: string}[]} */
const fonts = [];

/** Room for the parts of a glyph that overhang its box, in pixels. */
const overhang = 2;
/** The most that a canvas may measure in every browser, in pixels. */
const maxCanvasSide = 4096;

/** @param {Record<string, string>} files */
function install(files) {
  library = runScript(files["katex.min.js"], "katex");
  rules = decodeText(files["katex.min.css"]).replace(/@font-face\{[^}]*\}/g, "");
  document.head.append(Object.assign(document.createElement("style"), { textContent: rules }));
  for (const [name, base64] of Object.entries(files)) {
    const [, family, variant] = name.match(/^(\w+)-(\w+)\.woff2$/) ?? [];
    if (!family) continue;
    const source = `url(data:font/woff2;base64,${base64})`;
    const weight = variant.includes("Bold") ? "bold" : "normal";
    const style = variant.includes("Italic") ? "italic" : "normal";
    const face = new FontFace(family, source, { weight, style });
    document.fonts.add(face);
    fonts.push({ face, rule: `@font-face{font-family:${family};font-weight:${weight};font-style:${style};src:${source}}` });
  }
}

/**
 * An image has to carry its own fonts, so it gets only those that it needs.
 * @param {HTMLElement} formula
 * @returns {Promise<string>} their rules, once they have loaded
 */
async function loadFontsOf(formula) {
  const wanted = new Set();
  for (const texts = document.createTreeWalker(formula, NodeFilter.SHOW_TEXT); texts.nextNode(); ) {
    const { fontStyle, fontWeight, fontFamily } = getComputedStyle(/** @type {Element} */ (texts.currentNode.parentElement));
    wanted.add(`${fontStyle} ${fontWeight} 1em ${fontFamily}`);
  }
  const faces = (await Promise.all([...wanted].map((font) => document.fonts.load(font)))).flat();
  return fonts.map(({ face, rule }) => (faces.includes(face) ? rule : "")).join("");
}

/** @param {Job} job */
async function typeset({ source, display, palette, fontSize }) {
  const formula = document.createElement("div");
  formula.style.cssText = `display: inline-block; padding: ${overhang}px; white-space: nowrap; font: ${fontSize}px/0 serif; color: ${palette.ink}`;
  formula.style.counterReset = "katexEqnNo";
  try {
    library.render(source, formula, { displayMode: display, output: "html", strict: "ignore", maxSize: 50 });
  } catch (error) {
    // The full message repeats the source, which the page shows anyway.
    return { error: Object(error).rawMessage ?? String(error) };
  }
  const [outer, inner] = /** @type {HTMLElement[]} */ ([formula.firstElementChild, formula.querySelector(".katex")]);
  Object.assign(outer.style, { display: "inline-block", margin: "0" });
  inner.style.fontSize = display ? "1.21em" : "1.12em";
  // An equation's number is set at the right edge, over the formula unless there is room for it.
  if (formula.querySelector(".tag, .katex-tag")) /** @type {HTMLElement} */ (inner.lastElementChild).style.paddingRight = "3.5em";
  // An empty inline block sits on the baseline.
  const baseline = formula.appendChild(document.createElement("span"));
  baseline.style.display = "inline-block";
  document.body.replaceChildren(formula);
  const fontRules = await loadFontsOf(formula);

  const box = formula.getBoundingClientRect();
  const [width, height] = [Math.ceil(box.width), Math.ceil(box.height)];
  const depth = height - (baseline.getBoundingClientRect().bottom - box.top);
  formula.style.display = "block";
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}"><style><![CDATA[${fontRules}${rules}]]></style>
    <foreignObject width="100%" height="100%">${new XMLSerializer().serializeToString(formula)}</foreignObject></svg>`;
  return { png: await rasterize(svg, width, height), width, height, depth };
}

/**
 * Paints at twice the screen's resolution, so that the formula stays sharp in a heading or on a zoomed page.
 * @param {string} svg
 * @param {number} width
 * @param {number} height
 * @returns {Promise<string>} a data URL
 */
async function rasterize(svg, width, height) {
  const image = new Image();
  await new Promise((resolve, reject) => {
    image.onload = resolve;
    image.onerror = () => reject(new Error("The formula has a character that cannot be drawn."));
    image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  });
  const scale = Math.min(2 * Math.ceil(devicePixelRatio), maxCanvasSide / width, maxCanvasSide / height);
  const canvas = Object.assign(document.createElement("canvas"), { width: width * scale, height: height * scale });
  canvas.getContext("2d", { willReadFrequently: true })?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL();
}

serve(install, typeset);
