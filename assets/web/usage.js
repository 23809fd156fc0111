import { byID } from "./dom.js";

/**
 * @typedef {object} Usage
 * @property {{input_tokens: number, output_tokens: number, cached_tokens: number, cost_usd?: number}} usage
 * @property {{tokens: number, window: number}} context
 */

const short = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const exact = new Intl.NumberFormat("en");

/** @type {Usage | undefined} */
let shown;
/** @type {number | undefined} */
let contextWindow;

/** @param {number} [tokens] the window of the session's model, which may have changed since the last reply */
export function setContextWindow(tokens) {
  contextWindow = tokens;
  showUsage(shown);
}

/**
 * Shows what the session has used, and leaves out what is not known.
 * @param {Usage} [spending]
 */
export function showUsage(spending) {
  shown = spending;
  const line = byID("usage");
  line.textContent = line.title = "";
  if (!spending) return;
  const { input_tokens: input, output_tokens: output, cached_tokens: cached, cost_usd: cost } = spending.usage;
  const { tokens } = spending.context;
  const room = contextWindow ?? spending.context.window;
  const tokensIn = (/** @type {Intl.NumberFormat} */ style) => input + output > 0 && `${style.format(input)} tokens in, ${style.format(output)} out`;
  line.textContent = [
    tokensIn(short),
    cost && `$${cost.toFixed(cost < 0.01 ? 4 : 2)}`,
    tokens && room && `${Math.max(Math.floor((100 * tokens) / room), 1)}% of context`,
  ].filter(Boolean).join(" · ");
  line.title = [
    tokensIn(exact),
    cached && `${exact.format(cached)} read from the cache`,
    tokens && room && `Context: ${exact.format(tokens)} of ${exact.format(room)}`,
  ].filter(Boolean).join("\n");
}
