// The widgets that answer a question. This module knows no page and no route, and
// never moves the focus, so any page can show a question beside its composer.
// Its styles are in question.css.

import { describe, element, submitOnEnter } from "./dom.js";
import { parseExactly, wouldRound } from "./response.js";

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {string} label
 * @property {string} [description]
 * @property {"text" | "number" | "boolean" | "choice" | "choices" | "json"} widget
 * @property {unknown[]} [options]
 * @property {string[]} [labels] what to call each option
 * @property {boolean} required
 * @property {unknown} [default]
 */

/**
 * @typedef {object} Question
 * @property {string} id
 * @property {"text" | "confirm" | "select" | "form" | "external"} format
 * @property {string[] | null} [options]
 * @property {Field[] | null} [fields]
 * @property {string} [link]
 * @property {string} [server] the MCP server that asks, which also takes "decline" and "cancel" as answers
 * @property {string | null} [timeout_at]
 */

/**
 * @typedef {object} Widget
 * @property {Node[]} nodes
 * @property {(submitter: HTMLElement | null) => unknown} read returns undefined for an empty field, and throws if the value is invalid
 */

/**
 * Builds the form for a question. The server validates the answer: send rejects with the reason, and the form
 * shows the reason and keeps what was typed.
 * @param {Question} question
 * @param {Node} wording what is asked
 * @param {(answer: unknown) => Promise<unknown>} send
 * @returns {HTMLFormElement}
 */
export function questionForm(question, wording, send) {
  const widget = formats[question.format](question);
  const problem = element("p", { className: "problem", role: "alert" });
  const heading = element("p", { className: "heading" }, question.server ? "Question" : "The agent asks");
  const refusals = question.server ? refusalButtons(question) : [];
  for (const button of refusals) widget.nodes.at(-1)?.appendChild(button);
  const deadline = new Date(question.timeout_at ?? 0);
  if (deadline.getTime() > 0) heading.append(element("span", {}, `Open until ${timeAndDay(deadline)}`));
  const text = element("div", { className: "text" }, wording);
  const foot = element("div", { className: "foot" }, problem, ...widget.nodes.slice(-1));
  const form = element("form", { className: "asking", noValidate: true }, heading, text, ...widget.nodes.slice(0, -1), foot);
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    problem.replaceChildren();
    try {
      await send(refusals.find((button) => button === event.submitter)?.value ?? widget.read(event.submitter));
    } catch (error) {
      problem.replaceChildren(describe(error));
      foot.scrollIntoView({ block: "nearest" });
      markInvalid(form, describe(error));
    } finally {
      form.ariaBusy = null;
    }
  };
  return form;
}

/** @param {Question} question one that an MCP server asks. A confirm question has its No instead of Decline. */
function refusalButtons({ format }) {
  const cancel = element("button", { value: "cancel" }, "Cancel");
  return format === "confirm" ? [cancel] : [element("button", { value: "decline" }, "Decline"), cancel];
}

/**
 * Marks the fields that a refusal names, and brings the first into view.
 * @param {HTMLFormElement} form
 * @param {string} refusal
 */
function markInvalid(form, refusal) {
  const problems = `; ${refusal}`;
  for (const field of form.querySelectorAll("[data-label]")) {
    const label = field.getAttribute("data-label");
    field.ariaInvalid = problems.includes(`; ${label}: `) || problems.includes(`; ${label} is required`) ? "true" : null;
  }
  form.querySelector("[aria-invalid]")?.closest("label, fieldset")?.scrollIntoView({ block: "nearest" });
}

/** @param {Date} time */
function timeAndDay(time) {
  return time.toDateString() === new Date().toDateString() ? time.toLocaleTimeString() : time.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** @type {Record<Question["format"], (question: Question) => Widget>} each ends with its row of buttons */
const formats = {
  text() {
    const box = element("textarea", { rows: 2, ariaLabel: "Your answer", placeholder: "Your answer" });
    submitOnEnter(box);
    return { nodes: [box, submitRow()], read: () => box.value };
  },

  confirm() {
    const yes = element("button", { className: "primary" }, "Yes");
    return { nodes: [row(yes, element("button", {}, "No"))], read: (submitter) => submitter === yes };
  },

  select({ options }) {
    const { labels, chosen } = choices("radio", options ?? [], options ?? [], []);
    const group = element("div", { className: "options", role: "radiogroup", ariaLabel: "Options" }, ...labels);
    return { nodes: [group, submitRow()], read: () => chosen()[0] ?? fail("Choose one of the options.") };
  },

  form({ fields }) {
    const widgets = (fields ?? []).map((field) => ({ name: field.name, ...fieldWidgets[field.widget](field) }));
    return {
      nodes: [element("div", { className: "fields" }, ...widgets.flatMap(({ nodes }) => nodes)), submitRow()],
      read: () => Object.fromEntries(widgets.map(({ name, read }) => [name, read(null)]).filter(([, value]) => value !== undefined)),
    };
  },

  external({ link = "", server }) {
    const open = element("a", { className: "primary", href: link, target: "_blank", rel: "noopener noreferrer" });
    open.append(`Open ${open.host}`);
    if (server) return { nodes: [element("p", { className: "address" }, link), row(open, element("button", {}, "Done"))], read: () => true };
    return { nodes: [row(open, element("span", {}, "Finish there, and the agent carries on by itself."))], read: () => undefined };
  },
};

/** @type {Record<Field["widget"], (field: Field) => Widget>} */
const fieldWidgets = {
  text(field) {
    const preset = show(field.default ?? "");
    const lines = preset.split(/\r\n?|\n/).length;
    const input = lines > 1 ? element("textarea", { rows: Math.min(lines, 4), value: preset }) : element("input", { type: "text", value: preset });
    const untouched = input.value; // a box turns every line break into LF
    return { nodes: [labelled(field, input)], read: () => (input.value === untouched ? preset : input.value) || undefined };
  },

  // The browser's own number field silently drops a comma, and rounds a long number.
  number(field) {
    const input = element("input", { type: "text", value: show(field.default ?? ""), autocomplete: "off" });
    const read = () => (input.value.trim() ? parseNumber(input.value.normalize("NFKC").trim(), field.label) : undefined);
    return { nodes: [labelled(field, input)], read };
  },

  // An optional box with no default is neither ticked nor clear until it is clicked.
  boolean(field) {
    const input = element("input", { type: "checkbox", checked: field.default === true, indeterminate: !field.required && typeof field.default !== "boolean" });
    input.dataset.label = field.label;
    return { nodes: [element("label", { className: "tick" }, input, caption(field))], read: () => (input.indeterminate ? undefined : input.checked) };
  },

  choice(field) {
    const options = field.options ?? [];
    const items = options.map((option, i) => new Option(field.labels?.[i], undefined, false, show(option) === show(field.default)));
    const select = element("select", {}, new Option("Choose…", ""), ...items);
    return { nodes: [labelled(field, select)], read: () => options[select.selectedIndex - 1] };
  },

  choices(field) {
    const { labels, chosen } = choices("checkbox", field.options ?? [], field.labels ?? [], Array.isArray(field.default) ? field.default : []);
    const group = element("fieldset", {}, element("legend", {}, caption(field)), element("div", { className: "options" }, ...labels));
    group.dataset.label = field.label;
    // Leaving the field out would bring its default back, or miss a required one.
    const noneIsAnAnswer = field.required || chosen().length > 0;
    return { nodes: [group], read: () => (chosen().length || noneIsAnAnswer ? chosen() : undefined) };
  },

  json(field) {
    const box = element("textarea", { rows: 2, className: "json", placeholder: "JSON", value: JSON.stringify(field.default) ?? "" });
    const read = () => {
      try {
        return parseExactly(box.value);
      } catch {
        return box.value.trim() ? box.value : undefined;
      }
    };
    return { nodes: [labelled(field, box)], read };
  },
};

/**
 * @param {"radio" | "checkbox"} type
 * @param {unknown[]} options
 * @param {string[]} names
 * @param {unknown[]} preset
 */
function choices(type, options, names, preset) {
  const inputs = options.map((option) => element("input", { type, name: type, checked: preset.map(show).includes(show(option)) }));
  return {
    labels: inputs.map((input, i) => element("label", {}, input, names[i])),
    chosen: () => options.filter((_, i) => inputs[i].checked),
  };
}

/**
 * @param {Field} field
 * @param {HTMLElement} control
 */
function labelled(field, control) {
  control.dataset.label = field.label;
  control.ariaRequired = String(field.required);
  return element("label", {}, caption(field), control);
}

/** @param {Field} field */
function caption({ label, description, required, widget }) {
  const notes = [required && widget !== "boolean" && "required", description].filter(Boolean).join(" · ");
  return element("span", { className: "caption" }, label, " ", element("small", {}, notes));
}

/** @param {...Node} children */
function row(...children) {
  return element("div", { className: "row" }, ...children);
}

function submitRow() {
  return row(element("button", { className: "primary" }, "Answer"));
}

/**
 * Reads a number with every digit that was typed. A comma is refused, since 1,500 is 1500 in some countries and
 * 1.5 in others.
 * @param {string} text
 * @param {string} label
 * @returns {unknown}
 */
function parseNumber(text, label) {
  const [, sign, whole, fraction, exponent = ""] = /^([+-]?)0*(\d*)(?:\.(\d*))?(e[+-]?\d+)?$/i.exec(text) ?? [];
  if (sign === undefined || !Number.isFinite(Number(text))) {
    fail(`${label}: must be a number${text.includes(",") ? " with no comma, such as 1500 or 1.5" : ""}`);
  }
  const json = `${sign === "-" ? sign : ""}${whole || 0}${fraction ? `.${fraction}` : ""}${exponent}`;
  const number = parseExactly(json);
  return typeof number === "number" && wouldRound(json) ? fail(`${label}: has more digits than this browser can send`) : number;
}

/** @param {unknown} value */
function show(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/**
 * @param {string} reason
 * @returns {never}
 */
function fail(reason) {
  throw new Error(reason);
}
