import { FileDiff } from "./changes-file.js";
import { oneTabStop } from "./changes-keys.js";
import { Threads } from "./changes-threads.js";
import { element } from "./dom.js";

/** @import { ChangedFile, Context } from "./changes-file.js" */
/** @import { Comment, Comments } from "./comments.js" */

/** Up to this many files all load at once, so that the browser's search finds their text. */
const fewFiles = 30;
const loadsAtOnce = 3;

/** The files of one turn or of the session: their list, and their diffs, which load as they come near the view. */
export class FileList {
  /** Has the sentences that go above the diffs. */
  caveats = element("div", { className: "caveats" });
  #filter = element("input", { type: "search", ariaLabel: "Filter files", placeholder: "Filter files" });
  #rows = element("ul");
  #sections = element("div", { className: "sections" });
  #noMatch = element("p", { className: "facts", role: "status" });
  /** @type {Context} */
  #context;
  #strays;
  /** @type {Map<string, FileDiff>} by path */
  #files = new Map();
  /** @type {Set<Element>} */
  #near = new Set();
  #observer;
  #loading = 0;

  /**
   * @param {string} session
   * @param {string} turn
   * @param {boolean} sideBySide
   * @param {Comments} comments
   */
  constructor(session, turn, sideBySide, comments) {
    const stops = [oneTabStop(this.#rows), oneTabStop(this.#sections)];
    this.#context = { session, turn, sideBySide, comments, stopsChanged: () => stops.forEach((repair) => repair()) };
    this.element = element("div", { className: "review", tabIndex: -1 });
    this.#strays = new Threads(comments, this.element);
    this.element.append(
      element("nav", { ariaLabel: "Changed files" }, this.#filter, this.#noMatch, this.#rows),
      element("div", { className: "diffs" }, this.caveats, this.#strays.apart, this.#sections),
    );
    this.#filter.oninput = () => this.#applyFilter();
    this.#filter.onkeydown = (event) => {
      if (event.key === "Escape" && this.#filter.value) event.stopPropagation(); // It clears the filter.
    };
    const noteNear = (/** @type {IntersectionObserverEntry[]} */ entries) => {
      for (const { target, isIntersecting } of entries) this.#near[isIntersecting ? "add" : "delete"](target);
      this.#loadNeeded();
    };
    this.#observer = new IntersectionObserver(noteNear, { root: this.element, rootMargin: "100% 0px" });
  }

  /**
   * Shows a newer list. The files that are as they were stay untouched.
   * @param {ChangedFile[]} files sorted by path
   */
  show(files) {
    const paths = new Set(files.map(({ path }) => path));
    for (const [path, gone] of this.#files) {
      if (paths.has(path)) continue;
      if (gone.element.contains(document.activeElement) || gone.row.contains(document.activeElement)) this.element.focus();
      this.#observer.unobserve(gone.element);
      gone.close();
    }
    const earlier = this.#files;
    this.#files = new Map();
    /** @type {FileDiff | undefined} */
    let previous;
    for (const file of files) {
      const shown = earlier.get(file.path) ?? this.#add(file, previous);
      shown.update(file);
      this.#files.set(file.path, shown);
      previous = shown;
    }
    this.element.classList.toggle("empty", files.length === 0);
    this.#applyFilter();
    this.showComments();
  }

  /** @param {boolean} sideBySide */
  setLayout(sideBySide) {
    this.#context.sideBySide = sideBySide;
    for (const file of this.#files.values()) file.current = false;
    this.#loadNeeded();
  }

  showComments() {
    const { all, writing } = this.#context.comments;
    const items = [...all.filter(({ id }) => id !== writing?.replaces), ...(writing ? [writing] : [])];
    for (const [path, file] of this.#files) file.showComments(items.filter((item) => item.path === path));
    const strays = items.filter(({ path }) => !this.#files.has(path));
    this.#strays.show(strays, undefined, () => "Not in this diff");
    this.#loadNeeded();
  }

  /** @param {Comment} comment */
  reveal({ id, path }) {
    this.#filter.value = "";
    this.#applyFilter();
    this.#files.get(path)?.reveal(id);
    this.#strays.cardOf(id)?.querySelector("button")?.focus();
  }

  close() {
    this.#observer.disconnect();
    for (const file of this.#files.values()) file.close();
    this.#files.clear();
    this.element.remove();
  }

  /**
   * @param {ChangedFile} file
   * @param {FileDiff} [previous] the file that it follows
   */
  #add(file, previous) {
    const added = new FileDiff(file, this.#context);
    this.#sections.insertBefore(added.element, previous ? previous.element.nextSibling : this.#sections.firstChild);
    this.#rows.insertBefore(added.row, previous ? previous.row.nextSibling : this.#rows.firstChild);
    this.#observer.observe(added.element);
    return added;
  }

  #applyFilter() {
    const wanted = this.#filter.value.trim().toLowerCase();
    for (const [path, file] of this.#files) file.element.hidden = file.row.hidden = !path.toLowerCase().includes(wanted);
    this.#noMatch.textContent = wanted && !this.#rows.querySelector("li:not([hidden])") ? "No file matches." : "";
    this.#context.stopsChanged();
  }

  /** Loads the files near the view first, and then those that have comments. */
  #loadNeeded() {
    const stale = [...this.#files.values()].filter((file) => !file.current);
    const near = stale.filter((file) => this.#near.has(file.element));
    const others = stale.filter((file) => !this.#near.has(file.element) && (file.hasComments || this.#files.size <= fewFiles));
    for (const file of [...near, ...others].slice(0, loadsAtOnce - this.#loading)) {
      this.#loading++;
      file.load().finally(() => {
        this.#loading--;
        this.#loadNeeded();
      });
    }
  }
}
