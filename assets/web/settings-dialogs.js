// The lists behind the model, effort and mode buttons.

import { call, sessionPath } from "./api.js";
import { element } from "./dom.js";
import { pick } from "./picker.js";
import { modeNames } from "./settings.js";

/** @import { Setting } from "./settings.js" */
/** @typedef {(name: string, dialog: HTMLDialogElement) => Promise<unknown>} Choose */
/** @typedef {{name: string, window?: number, input_price?: number, output_price?: number}} Model */
/** @typedef {{mechanism: string, reason: string, gaps: string[] | null}} Sandbox */

/**
 * @param {Setting} setting
 * @param {Choose} choose
 */
export async function pickModel({ model: current, window, locked }, choose) {
  /** @type {Model[]} */
  const offered = locked.model ? [] : await call("api/models");
  const own = offered.find(({ name }) => name === current) ?? { name: current, window };
  const models = [...(current ? [own] : []), ...offered.filter((model) => model !== own)];
  const priced = models.some((model) => model.input_price || model.output_price);
  pick({
    title: "Model",
    items: models.map((model) => ({ id: model.name, name: model.name, aside: factsOf(model), current: model.name === current })),
    search: "Type to search, or any PROVIDER/MODEL",
    custom: (name) => (/\/./.test(name) ? { id: name, name, aside: "as typed" } : undefined),
    locked: locked.model?.error,
    foot: priced ? element("p", { className: "facts" }, "Context window, and the price of a million tokens in / out") : "",
  }, choose);
}

/** @param {Model} model */
function factsOf({ window, input_price: input = 0, output_price: output = 0 }) {
  const tokens = window && new Intl.NumberFormat("en", { notation: "compact" }).format(window);
  return [tokens, input + output > 0 && `$${input.toFixed(2)} / $${output.toFixed(2)}`].filter(Boolean).join(" · ");
}

/**
 * @param {Setting} setting
 * @param {Choose} choose
 */
export function pickEffort({ effort, efforts, locked }, choose) {
  /** @type {Record<string, string>} */
  const remarks = { default: "as the config says, or else the model", off: "answers soonest, where the model allows it", max: "reasons longest, and costs most" };
  const items = efforts.map((name) => ({ id: name, name, aside: remarks[name], current: name === effort }));
  pick({ title: "Effort", items, locked: locked.effort?.error }, choose);
}

/**
 * @param {Setting} setting
 * @param {Choose} choose
 * @param {string} session
 */
export async function pickMode({ mode, locked }, choose, session) {
  /** @type {Sandbox} */
  const { mechanism, reason, gaps } = await call(`${sessionPath(session)}/sandbox`);
  /** @type {Record<string, string>} */
  const details = {
    ask: "Asks before an edit or a command that no rule allows.",
    accept_edits: "Edits in the workspace run unasked. Commands still ask.",
    plan: "Reads and plans, and refuses whatever could change something.",
    auto: mechanism
      ? `Workspace edits and sandboxed commands run unasked (${mechanism}).`
      : `Auto mode needs a sandbox, and there is none: ${reason.replace(/\.$/, "")}.`,
  };
  const items = Object.entries(modeNames).map(([id, name]) => ({ id, name, detail: details[id], current: id === mode, disabled: id === "auto" && !mechanism }));
  const foot = element("div", { className: "gaps", hidden: !gaps?.length },
    element("h3", {}, "Gaps in auto mode's sandbox on this machine"),
    element("ul", {}, ...(gaps ?? []).map((gap) => element("li", {}, gap))));
  pick({ title: "Mode", items, locked: locked.mode?.error, foot }, choose);
}
