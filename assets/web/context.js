// The dialog of /context, which says what fills the model's context window.

import { modal } from "./dialog.js";
import { element } from "./dom.js";

/** @typedef {{name: string, tokens: number, parts?: Part[]}} Part */

/** @param {{tokens: number, window: number, recorded: boolean, compacts_at: number, parts: Part[]}} use */
export function showContext({ tokens, window, recorded, compacts_at: compactsAt, parts }) {
  const row = (/** @type {Part} */ part, className = "") => {
    const cells = [part.tokens.toLocaleString("en"), `${((100 * part.tokens) / window).toFixed(1)}%`].map((text) => element("td", {}, text));
    return element("tr", { className }, element("th", { scope: "row" }, part.name), ...cells);
  };
  const rows = parts.flatMap((part) => [row(part), ...(part.parts ?? []).map((inner) => row(inner, "inner"))]);
  const table = element("table", { className: "context-use" }, element("tbody", {}, ...rows, row({ name: "Free", tokens: Math.max(window - tokens, 0) })));
  const title = `${tokens.toLocaleString("en")} of ${window.toLocaleString("en")} tokens`;
  const basis = recorded ? "The total is as of the last reply or compaction. Its split is an estimate." : "These are estimates, until the model has replied.";
  const note = element("p", { className: "facts" }, `${basis} The conversation is compacted at ${compactsAt.toLocaleString("en")} tokens.`);
  const answers = element("div", { className: "answers" }, element("button", {}, "Close"));
  modal("confirm", "Context", element("form", { method: "dialog" }, element("h2", {}, title), table, note, answers));
}
