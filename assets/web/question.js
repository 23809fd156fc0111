// The widgets that answer a question. This module knows no page and no route, and
// never moves the focus, so any page can show a question beside its composer.
// Its styles are in question.css.

import { describe, element, submitOnEnter } from "./dom.js";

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
 * @property {string | null} [timeout_at]
 */

/**
 * @typedef {object} Widget
 * @property {Node[]} nodes
 * @property {(submitter: HTMLElement | null) => unknown} read undefined for nothing; it throws to say what is wrong
 */

/**
 * Whether an answer is valid is the server's to say: send rejects with the reason,
 * and the form shows it and keeps what was typed.
 * @param {Question} question
 * @param {Node} wording what is asked
 * @param {(answer: unknown) => Promise<unknown>} send
 * @returns {HTMLFormElement}
 */
export function questionForm(question, wording, send) {
  const widget = formats[question.format](question);
  const problem = element("p", { className: "problem", role: "alert" });
  const heading = element("p", { className: "heading" }, "The agent asks");
  const deadline = new Date(question.timeout_at ?? 0);
  if (deadline.getTime() > 0) heading.append(element("span", {}, `Open until ${deadline.toLocaleTimeString()}`));
  const text = element("div", { className: "text" }, wording);
  const form = element("form", { className: "asking", noValidate: true }, heading, text, ...widget.nodes);
  form.lastElementChild?.before(problem);
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    problem.replaceChildren();
    try {
      await send(widget.read(event.submitter));
    } catch (error) {
      problem.replaceChildren(describe(error));
      problem.scrollIntoView({ block: "nearest" });
    } finally {
      form.ariaBusy = null;
    }
  };
  return form;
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

  external({ link = "" }) {
    const open = element("a", { className: "primary", href: link, target: "_blank", rel: "noopener noreferrer" });
    open.append(`Open ${open.host}`);
    return { nodes: [row(open, element("span", {}, "Finish there, and the agent carries on by itself."))], read: () => undefined };
  },
};

/** @type {Record<Field["widget"], (field: Field) => Widget>} */
const fieldWidgets = {
  text(field) {
    const input = element("input", { type: "text", value: show(field.default ?? "") });
    return { nodes: [labelled(field, input)], read: () => input.value || undefined };
  },

  number(field) {
    const input = element("input", { type: "number", step: "any", value: show(field.default ?? "") });
    const read = () => (input.validity.badInput ? fail(`${field.label} must be a number`) : input.value ? input.valueAsNumber : undefined);
    return { nodes: [labelled(field, input)], read };
  },

  boolean(field) {
    const input = element("input", { type: "checkbox", checked: field.default === true });
    return { nodes: [element("label", { className: "tick" }, input, caption(field))], read: () => input.checked };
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
    return { nodes: [group], read: () => (chosen().length ? chosen() : undefined) };
  },

  json(field) {
    const box = element("textarea", { rows: 2, className: "json", placeholder: "JSON", value: JSON.stringify(field.default) ?? "" });
    const read = () => {
      try {
        return JSON.parse(box.value);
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
