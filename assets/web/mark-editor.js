import { element, icon, iconButton, loadStyles } from "./dom.js";
import { Layer } from "./mark-layer.js";
import { backdrop, formatRect } from "./mark-message.js";
import { readPicture } from "./mark-picture.js";
import { Marks } from "./marks.js";

/** @import { Picture } from "./mark-picture.js" */
/** @import { Box } from "./mark-storage.js" */

/**
 * Adds pointing to the dialog of a zoomed image.
 * @param {object} zoomed
 * @param {HTMLDialogElement} zoomed.dialog
 * @param {HTMLElement} zoomed.view the element that scrolls the image
 * @param {HTMLImageElement} zoomed.image
 * @param {string} zoomed.session the session that the message goes to
 * @param {string} zoomed.name
 * @param {Blob} zoomed.original the image's file
 * @param {string} zoomed.key the image's imageKey
 * @returns {Promise<Editor>}
 */
export async function openEditor({ dialog, view, image, session, name, original, key }) {
  const [picture] = await Promise.all([readPicture(image, original), loadStyles("marks.css")]);
  view.style.setProperty("--backdrop", backdrop(image));
  return new Editor(dialog, view, picture, Marks.open(key + picture.hash, session, name, picture));
}

/** The boxes on an image, and beside it the list of their notes with the Send button. */
class Editor {
  #marks;
  #layer;
  #list = element("ol");
  /** @type {Map<Box, {row: HTMLElement, note: HTMLTextAreaElement, place: HTMLElement}>} */
  #rows = new Map();
  #status = element("p", { className: "status", role: "status" });
  #problem = element("p", { className: "problem", role: "alert" });
  #add = element("button", { type: "button" }, icon("plus"), "Add box");
  #send = element("button", { className: "primary", title: "Ctrl+Enter" }, "Send");

  /**
   * @param {HTMLDialogElement} dialog
   * @param {HTMLElement} view
   * @param {Picture} picture
   * @param {Marks} marks
   */
  constructor(dialog, view, picture, marks) {
    this.#marks = marks;
    this.#layer = new Layer(picture, {
      add: (box) => this.#insert(box),
      remove: (box) => this.#remove(box),
      changed: (box) => this.#changed(box),
      select: (box) => this.#select(box),
      editNote: (box) => this.#rows.get(box)?.note.focus(),
    });
    this.#add.onclick = () => {
      const box = this.#layer.centredBox(view);
      this.#insert(box);
      this.#layer.focus(box);
    };
    const form = this.#form();
    picture.image.after(this.#layer.element);
    view.after(form);
    dialog.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || !dialog.matches(".pointing")) return;
      event.preventDefault();
      form.requestSubmit();
    });

    const closed = new AbortController();
    let sentFromHere = marks.sending;
    form.addEventListener("submit", () => (sentFromHere = true));
    const sent = () => {
      if (marks.boxes.length) this.#status.textContent = "Your message has arrived. What is left here has not been sent.";
      else if (sentFromHere) dialog.close();
      else this.#status.textContent = "Your message has arrived.";
    };
    marks.addEventListener("change", () => this.#render(), { signal: closed.signal });
    marks.addEventListener("sent", sent, { signal: closed.signal });
    dialog.addEventListener("close", () => {
      closed.abort();
      marks.release();
    });
    this.#render();
  }

  focus() {
    this.#add.focus();
  }

  #form() {
    const key = (/** @type {string} */ name) => element("kbd", {}, name);
    const hint = element("p", { className: "hint" }, element("b", {}, "Drag on the image to draw a box."), " The agent gets the image with your boxes, and a note for each.");
    const keys = element("p", { id: "box-keys" }, "On a box: ", key("arrows"), " move, ", key("Shift"), "+", key("arrows"), " resize, ", key("Enter"), " edits the note, ", key("Delete"), " removes.");
    const notes = element("div", { className: "list" }, hint, this.#list);
    const form = element("form", { className: "box-notes", ariaLabel: "Notes" }, notes, keys, this.#status, this.#problem, element("div", { className: "answers" }, this.#add, this.#send));
    form.onsubmit = (event) => {
      event.preventDefault();
      if (this.#marks.boxes.length) this.#marks.send();
      else this.#problem.textContent = "Draw a box first.";
    };
    return form;
  }

  #render() {
    const { boxes, sending, problem } = this.#marks;
    this.#problem.textContent = problem;
    this.#status.textContent = sending ? "Sending…" : "";
    this.#send.ariaDisabled = String(sending);
    const shown = [...this.#rows.keys()];
    if (shown.length === boxes.length && shown.every((box, i) => box === boxes[i])) return;
    const hadFocus = [this.#list, this.#layer.element].some((part) => part.contains(document.activeElement));
    this.#rows = new Map(boxes.map((box, i) => [box, this.#row(box, i + 1)]));
    this.#list.replaceChildren(...[...this.#rows.values()].map(({ row }) => row));
    this.#layer.show(boxes);
    if (hadFocus) this.focus();
  }

  /**
   * @param {Box} box
   * @param {number} number
   */
  #row(box, number) {
    const note = element("textarea", { value: box.note, rows: 2, dir: "auto", ariaLabel: `Note for box ${number}`, placeholder: "What should change here?" });
    note.oninput = () => {
      box.note = note.value;
      this.#marks.save();
    };
    note.onfocus = () => {
      this.#select(box);
      this.#layer.reveal(box);
    };
    note.onkeydown = (event) => {
      // Safari ends a composition before the Enter that ended it, which it marks with 229.
      if (event.key !== "Enter" || event.shiftKey || event.ctrlKey || event.metaKey || event.isComposing || event.keyCode === 229) return;
      event.preventDefault();
      this.focus();
    };
    const place = element("small", {}, formatRect(box));
    const row = element("li", {}, element("b", { ariaHidden: "true" }, String(number)), note, iconButton("trash", `Remove box ${number}`, () => this.#remove(box)), place);
    return { row, note, place };
  }

  /** @param {Box} selected */
  #select(selected) {
    this.#layer.select(selected);
    for (const [box, { row }] of this.#rows) row.classList.toggle("selected", box === selected);
    this.#rows.get(selected)?.row.scrollIntoView({ block: "nearest" });
  }

  /** @param {Box} box */
  #changed(box) {
    this.#rows.get(box)?.place.replaceChildren(formatRect(box));
    this.#marks.save();
  }

  /**
   * @param {Box} box
   * @param {number} index
   */
  #insert(box, index = this.#marks.boxes.length) {
    this.#marks.boxes.splice(index, 0, box);
    this.#marks.save();
    this.#render();
  }

  /** @param {Box} box */
  #remove(box) {
    const index = this.#marks.boxes.indexOf(box);
    this.#marks.boxes.splice(index, 1);
    this.#marks.save();
    this.#render();
    const undo = () => {
      this.#insert(box, index);
      this.#layer.focus(box);
    };
    this.#status.replaceChildren(`Removed box ${index + 1}. `, element("button", { type: "button", className: "link", onclick: undo }, "Undo"));
    this.focus();
  }
}
