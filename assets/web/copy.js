import { element, icon, iconButton } from "./dom.js";

const confirmMilliseconds = 1500;

/**
 * Gives each block of code under root a copy button.
 * @param {ParentNode} root
 */
export function addCopyButtons(root) {
  for (const pre of root.querySelectorAll("pre")) {
    const frame = element("div", { className: "copyable" });
    pre.replaceWith(frame);
    frame.append(pre, copyButton("Copy", () => pre.textContent ?? ""));
  }
}

/**
 * @param {string} purpose the button's label
 * @param {() => string} text
 * @returns {HTMLButtonElement}
 */
export function copyButton(purpose, text) {
  const button = iconButton("copy", purpose, async () => {
    const copied = await copy(text());
    button.focus();
    show(copied ? "check" : "close", copied ? "Copied" : "Could not copy");
    setTimeout(() => show("copy", purpose), confirmMilliseconds);
  });
  const show = (/** @type {string} */ name, /** @type {string} */ label) => {
    button.title = button.ariaLabel = label;
    button.replaceChildren(icon(name));
  };
  return button;
}

/**
 * @param {string} text
 * @returns {Promise<boolean>} whether it is on the clipboard
 */
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Over plain http there is no navigator.clipboard, and only a selection can be copied.
    const field = element("textarea", { className: "offscreen", value: text, readOnly: true });
    document.body.append(field);
    field.select();
    const copied = document.execCommand("copy");
    field.remove();
    return copied;
  }
}
