// Runs in a sandboxed frame, never in the page. It has Mermaid draw a diagram, and answers with the SVG.

import { runScript, serve } from "./drawing-frame.js";

/** @import { Job } from "./drawing-library.js" */

/** @type {any} */
let library;

/** The space around a diagram, in pixels. */
const margin = 8;

/** @param {Job} job */
async function drawDiagram({ source, dark, palette }) {
  const fontFamily = "Inter, system-ui, sans-serif";
  library.initialize({
    startOnLoad: false,
    securityLevel: "strict",
    suppressErrorRendering: true,
    theme: dark ? "dark" : "default",
    fontFamily,
    themeVariables: {
      fontFamily,
      background: palette.card,
      textColor: palette.ink,
      lineColor: palette.faint,
      mainBkg: palette["accent-wash"],
      nodeBorder: palette.accent,
      actorBkg: palette["accent-wash"],
      actorBorder: palette.accent,
      actorLineColor: palette.faint,
      clusterBkg: palette.well,
      clusterBorder: palette.line,
      edgeLabelBackground: palette.card,
    },
  });
  // Mermaid writes its SVG as HTML, which an image cannot load until it is rewritten as XML.
  const template = document.createElement("template");
  template.innerHTML = (await library.render("diagram", source)).svg;
  const svg = /** @type {SVGSVGElement} */ (template.content.querySelector("svg"));
  const box = svg.viewBox.baseVal;
  const width = Math.ceil(box.width || innerWidth) + 2 * margin;
  const height = Math.ceil(box.height || innerHeight) + 2 * margin;
  svg.setAttribute("viewBox", `${box.x - margin} ${box.y - margin} ${width} ${height}`);
  svg.setAttribute("width", String(width));
  svg.setAttribute("height", String(height));
  Object.assign(svg.style, { background: palette.card, maxWidth: "" });
  const title = svg.querySelector(":scope > title")?.textContent;
  return { svg: new XMLSerializer().serializeToString(svg), width, height, title };
}

serve((files) => (library = runScript(files["mermaid.min.js"], "mermaid")), drawDiagram);
