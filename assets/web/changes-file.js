import { call, sessionPath } from "./api.js";
import { ImagePair } from "./changes-images.js";
import { DiffLines } from "./changes-lines.js";
import { chooseLines } from "./changes-select.js";
import { Threads } from "./changes-threads.js";
import { focusForm } from "./comments-card.js";
import { describe, element, parse } from "./dom.js";

/** @import { Version } from "./changes-images.js" */
/** @import { Range } from "./changes-lines.js" */
/** @import { Comment, Comments, Lines, Writing } from "./comments.js" */

/**
 * @typedef {object} ChangedFile
 * @property {string} path
 * @property {boolean} [created]
 * @property {boolean} [deleted]
 * @property {number} added
 * @property {number} removed
 * @property {string[]} [remarks]
 * @property {string} [withheld]
 * @property {string} [digest]
 */

/** @typedef {ChangedFile & {html: string, more_rows: number, before?: Version, after?: Version}} Diff */

/**
 * What the files of one view share.
 * @typedef {{session: string, turn: string, sideBySide: boolean, comments: Comments, stopsChanged(): void}} Context
 */

/**
 * @param {{added: number, removed: number}} lines
 * @returns {HTMLElement}
 */
export function counts({ added, removed }) {
  const count = (/** @type {string} */ className, /** @type {string} */ sign, /** @type {number} */ n) => (n ? [element("span", { className }, sign + n), " "] : []);
  return element("span", { className: "counts" }, ...count("hl-added", "+", added), ...count("hl-removed", "−", removed));
}

/** One changed file: its row in the list, and its section, whose diff is fetched when it is needed. */
export class FileDiff {
  /** Whether the section shows, or is fetching, the diff as it should be now. */
  current = false;
  #context;
  #file;
  #toggle;
  #facts = element("span", { className: "about" });
  #link;
  #rowFacts = element("span", { className: "about" });
  #badge = element("span", { className: "badge" });
  #body = element("div", { className: "body" });
  #content = element("div");
  #threads;
  /** @type {(Comment | Writing)[]} */
  #items = [];
  /** @type {DiffLines | undefined} */
  #lines;
  /** @type {ImagePair | undefined} */
  #images;
  /** @type {string | undefined} */
  #shownDigest;
  /** @type {number[]} the first lines of the folds that the user has opened */
  #unfolded = [];
  #rows = 0;
  #loaded = false;
  #requests = 0;

  /**
   * @param {ChangedFile} file
   * @param {Context} context
   */
  constructor(file, context) {
    this.#context = context;
    this.#file = file;
    const slash = file.path.lastIndexOf("/") + 1;
    const [folder, name] = [file.path.slice(0, slash), file.path.slice(slash)].map(printable);

    const path = element("bdi", {}, element("span", { className: "facts" }, folder), name);
    this.#toggle = element("button", { className: "stop file-stop", tabIndex: -1, ariaExpanded: "true", onclick: () => this.#expand(this.#body.hidden) }, path);
    this.#toggle.toggleAttribute("data-repeatable");
    this.#threads = new Threads(context.comments, this.#toggle);
    this.#body.append(this.#threads.apart, this.#content);
    this.element = element("div", { className: "file unloaded" }, element("div", { className: "head" }, element("h3", {}, this.#toggle), this.#facts), this.#body);
    this.element.dataset.path = file.path;

    const label = element("span", { className: "path" }, element("bdi", {}, name), element("bdi", { className: "facts" }, folder.slice(0, -1)));
    this.#link = element("button", { className: "stop file-stop", tabIndex: -1, title: folder + name, onclick: () => this.reveal() }, label, this.#badge, this.#rowFacts);
    this.row = element("li", {}, this.#link);
    this.#describe(file);
    // A guess at the diff's height keeps far files out of view, and so from loading.
    this.element.style.setProperty("--guessed-height", `${Math.min(file.added + file.removed + 6, 200) * 1.25}rem`);
  }

  /** @param {ChangedFile} file the same path, from a later list */
  update(file) {
    if (JSON.stringify(file) === JSON.stringify(this.#file) && file.digest) return;
    this.#file = file;
    this.#describe(file);
    this.current = false;
  }

  /** @param {(Comment | Writing)[]} items this file's comments */
  showComments(items) {
    if (items.length + this.#items.length === 0) return;
    this.#items = items;
    const count = items.filter((item) => "id" in item || item.replaces).length;
    this.#badge.replaceChildren(...(count ? [String(count), element("span", { className: "spoken" }, count === 1 ? " comment" : " comments")] : []));
    if (this.#loaded) this.#showThreads();
  }

  get hasComments() {
    return this.#items.length > 0;
  }

  /** @param {string} [comment] the ID of a comment to go to, instead of the file's start */
  async reveal(comment) {
    this.#expand(true);
    this.element.scrollIntoView();
    this.#toggle.focus({ preventScroll: true });
    if (!this.current) await this.load();
    const card = comment ? this.#threads.cardOf(comment) : undefined;
    card?.scrollIntoView({ block: "center" });
    card?.querySelector("button")?.focus({ preventScroll: true });
  }

  async load() {
    const { session, turn, sideBySide } = this.#context;
    const request = ++this.#requests;
    this.current = true;
    const unfold = { old: /** @type {number[]} */ ([]), new: [...this.#unfolded] };
    for (const { side, first, last } of this.#items) unfold[side].push(first, last);
    try {
      const diff = await call(`${sessionPath(session)}/changes/diff`, { turn, path: this.#file.path, side_by_side: sideBySide, rows: this.#rows, unfold });
      if (request === this.#requests) this.#show(diff);
    } catch (error) {
      if (request !== this.#requests) return;
      const retry = element("button", { className: "link stop", tabIndex: -1, onclick: () => this.load() }, "Try again");
      this.#replaceContent(undefined, element("p", { className: "remark" }, `Could not load the diff: ${describe(error)}. `, retry));
    }
  }

  close() {
    this.#requests++;
    this.#images?.close();
    this.element.remove();
    this.row.remove();
  }

  /** @param {boolean} expanded */
  #expand(expanded) {
    this.#body.hidden = !expanded;
    this.#toggle.ariaExpanded = String(expanded);
    if (!expanded) this.element.scrollIntoView({ block: "nearest" });
  }

  /** @param {ChangedFile} file */
  #describe(file) {
    const state = (file.created && "new") || (file.deleted && "deleted") || "changed";
    const tag = (/** @type {string} */ text, tone = "") => element("span", { className: `tag ${tone}` }, text);
    const tags = [...(state === "changed" ? [] : [tag(state, state)]), ...(file.remarks ?? []).map((remark) => tag(remark))];
    this.#facts.replaceChildren(...tags, counts(file));
    this.#link.dataset.state = state;
    this.#rowFacts.replaceChildren(element("span", { className: "spoken" }, `, ${state} `), counts(file));
  }

  /** @param {Diff} diff */
  #show(diff) {
    this.#describe(diff);
    if (diff.digest !== this.#shownDigest) {
      this.#images?.close();
      this.#images = diff.before?.image || diff.after?.image ? new ImagePair(diff.path, diff.before, diff.after) : undefined;
      this.#shownDigest = diff.digest;
    }
    const table = parse(diff.html).querySelector("table");
    const parts = [this.#images?.element ?? [], table ?? []].flat();
    if (parts.length === 0) parts.push(element("p", { className: "remark" }, whyNoLines(diff)));
    const lines = table ? new DiffLines(table) : undefined;
    if (lines) {
      chooseLines(lines, (range, extended) => this.#startComment(range, extended));
      this.#addExpanders(lines.table, diff.more_rows);
    }
    this.#replaceContent(lines, ...parts);
  }

  /**
   * Replaces the diff, and keeps the focus on the same line or in the same comment.
   * @param {DiffLines | undefined} lines
   * @param {...Node} parts
   */
  #replaceContent(lines, ...parts) {
    const focused = this.#body.contains(document.activeElement) ? document.activeElement : null;
    const content = element("div", {}, ...parts);
    this.#content.replaceWith(content);
    [this.#content, this.#lines, this.#loaded] = [content, lines, true];
    this.element.classList.remove("unloaded");
    this.#showThreads();
    this.#context.stopsChanged();
    if (!focused || focused === document.activeElement) return;
    if (focused instanceof HTMLTextAreaElement) {
      focusForm();
      this.element.querySelector("textarea")?.setSelectionRange(focused.selectionStart, focused.selectionEnd);
      return;
    }
    const line = lines?.button(focused.getAttribute("name") === "old" ? "old" : "new", Number(focused.getAttribute("value")));
    (line ?? this.#toggle).focus({ preventScroll: true });
  }

  /**
   * Turns the rows that stand for hidden lines into buttons that show them.
   * @param {HTMLTableElement} table
   * @param {number} moreRows
   */
  #addExpanders(table, moreRows) {
    for (const row of /** @type {NodeListOf<HTMLTableRowElement>} */ (table.querySelectorAll(moreRows ? ".fold, .rest" : ".fold"))) {
      const { line } = row.dataset;
      const lastLine = row.previousElementSibling?.querySelector(".line[name=new]")?.getAttribute("value");
      const label = line ? `Show ${row.textContent}` : `${row.textContent}. Show more`;
      const button = element("button", { className: "stop", tabIndex: -1, value: line ?? lastLine ?? "" }, label);
      button.onclick = () => {
        if (line) this.#unfolded.push(Number(line));
        else this.#rows = moreRows;
        this.load();
      };
      row.cells[0].replaceChildren(button);
    }
  }

  #showThreads() {
    /** @param {Lines} item */
    const reason = (item) => {
      if (this.#lines?.table.querySelector(".rest") && this.#lines.code(item) === undefined) return "Not in the lines shown";
      return item.turn === this.#context.turn ? "These lines have changed since" : "From another diff";
    };
    this.#threads.show(this.#items, this.#lines, reason);
  }

  /**
   * @param {Range} range
   * @param {boolean} extended whether it widens the comment that is being written
   */
  #startComment(range, extended) {
    const { comments, turn } = this.#context;
    const { path } = this.#file;
    const { writing } = comments;
    const samePlace = writing?.path === path && writing.side === range.side && writing.first === range.first && writing.last === range.last;
    if (!(samePlace || (extended && writing?.path === path))) comments.finish();
    comments.write({ text: "", ...comments.writing, turn, path, ...range, code: this.#lines?.code(range) ?? "" });
    focusForm();
  }
}

/** @param {Diff} diff */
function whyNoLines({ withheld, remarks = [] }) {
  if (withheld) return `The content is not shown: ${withheld}.`;
  if (remarks.includes("binary")) return "This is a binary file, so it has no lines to show.";
  return remarks.includes("empty") ? "The file is empty." : "No line has changed.";
}

/**
 * Spells out the characters that could hide a part of a file's name.
 * @param {string} text
 */
function printable(text) {
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (c) => `<U+${c.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}>`);
}
