// The script of an HTML export that holds an SVG, a PDF or an HTML file. The export puts it inline, after the
// modules that it imports.

import { element } from "./dom.js";
import { inertSVG } from "./frame-svg.js";
import { HTMLViewer, pdfViewer } from "./frame-viewer.js";

/**
 * Fills a figure's stage from the bytes in its download link.
 * @param {HTMLElement} figure
 */
async function showExported(figure) {
  const { name = "", type } = figure.dataset;
  const stage = figure.querySelector(".stage");
  const href = figure.querySelector("figcaption a")?.getAttribute("href") ?? "";
  const binary = atob(href.slice(href.indexOf(",") + 1));
  const bytes = new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at));
  if (type === "text/html") {
    stage?.replaceChildren(new HTMLViewer(name, bytes.buffer).element);
  } else if (type === "application/pdf") {
    stage?.replaceChildren(pdfViewer(name, URL.createObjectURL(new Blob([bytes], { type }))).element);
  } else {
    const image = await inertSVG(new Blob([bytes])).catch(() => undefined);
    if (image) stage?.querySelector("img")?.setAttribute("src", URL.createObjectURL(image));
    else stage?.replaceChildren(element("p", { className: "placeholder" }, "This browser cannot decode the file. Download it to open it elsewhere."));
  }
}

for (const figure of document.querySelectorAll("figure")) {
  if (figure.dataset.type) showExported(figure);
}
