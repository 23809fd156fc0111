import { call, sessionPath } from "./api.js";
import { counts } from "./changes-file.js";
import { FileList } from "./changes-list.js";
import { commentCard } from "./comments-card.js";
import { Comments, nameLines } from "./comments.js";
import { modal } from "./dialog.js";
import { byID, describe, element, iconButton } from "./dom.js";

/** @import { ChangedFile } from "./changes-file.js" */

/** @typedef {{id: string, prompt: string, time: string}} Turn */
/** @typedef {{turns?: Turn[], files?: ChangedFile[], unlisted?: number, caveats?: string[]}} Review */

const pane = byID("changes");
const timeOfDay = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
/** From this width of the pane, diffs are side by side until the user chooses. */
const widePixels = 1100;

/**
 * @param {number} count
 * @param {string} noun
 */
function plural(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** The Changes view: what a turn or the session did to files, and the user's comments on that. */
export class Changes {
  #session;
  #comments;
  #turn = "";
  #sideBySide = false;
  /** @type {FileList | undefined} it is absent while the view is closed */
  #list;
  /** Whether #list has been given its files. */
  #listed = false;
  /** @type {(sent: boolean) => void} */
  #done = () => {};
  /** @type {FileList | undefined} the list for which a request is under way */
  #refreshing;
  #refreshAgain = false;

  #scope = element("select", { ariaLabel: "Changes of" }, element("option", { value: "" }, "Whole session"));
  #summary = element("p", { className: "summary", role: "status" });
  #layouts = ["Unified", "Side by side"].map((label, i) => element("button", { onclick: () => this.#chooseLayout(i === 1) }, label));
  #main = element("div", { className: "main" });
  #hint = element("p", { className: "hint" }, "Click a line's number to comment.", element("span", {}, " Drag or hold Shift for several lines. Keys: arrows, Enter, n and p."));
  #count = element("button", { className: "link", onclick: () => this.#listComments() });
  #problem = element("p", { className: "problem", role: "alert" });
  #send = element("button", { className: "primary", onclick: () => this.#sendComments() }, "Send comments");
  #parts;

  /** @param {string} session */
  constructor(session) {
    this.#session = session;
    this.#comments = new Comments(session, (error) => this.#showComments(error));
    this.#scope.onchange = () => this.#choose(this.#scope.value);
    const layouts = element("div", { className: "layouts", role: "group", ariaLabel: "Layout" }, ...this.#layouts);
    const close = iconButton("close", "Close the changes", () => this.#done(false));
    this.#parts = [
      element("div", { className: "tools" }, element("h2", { className: "spoken" }, "Changes"), this.#scope, this.#summary, layouts, close),
      this.#main,
      element("div", { className: "foot" }, this.#hint, this.#count, this.#send, this.#problem),
    ];
  }

  /**
   * @param {string} turn "" for the whole session
   * @param {(sent: boolean) => void} done is called when the user leaves the view, or has sent the comments
   */
  open(turn, done) {
    this.#done = done;
    pane.replaceChildren(...this.#parts);
    pane.hidden = false;
    pane.onkeydown = (event) => {
      if (event.key === "Escape") done(false);
    };
    const chosen = localStorage.getItem("diff layout");
    this.#setLayout(chosen ? chosen === "side by side" : pane.clientWidth >= widePixels);
    this.#choose(turn);
    this.#showComments();
    pane.focus();
  }

  close() {
    if (!this.#list) return;
    this.#list.close();
    this.#list = undefined;
    pane.hidden = true;
    pane.replaceChildren();
  }

  /** Fetches the list of files and the comments again. A call during that leads to one more round. */
  async refresh() {
    const list = this.#list;
    this.#refreshAgain = true;
    if (!list || this.#refreshing === list) return;
    this.#refreshing = list;
    while (this.#refreshAgain && list === this.#list) {
      this.#refreshAgain = false;
      try {
        // The comments must be known before a diff loads, since they keep their lines from being folded.
        const [review] = await Promise.all([call(`${sessionPath(this.#session)}/changes?turn=${encodeURIComponent(this.#turn)}`), this.#comments.refresh()]);
        if (list === this.#list) this.#show(list, review);
      } catch (error) {
        const retry = element("button", { className: "link", onclick: () => (pane.focus(), this.refresh()) }, "Try again");
        list.caveats.replaceChildren(element("p", { role: "alert" }, `Could not list the changes: ${describe(error)}. `, retry));
        if (list === this.#list && !this.#listed) this.#summary.replaceChildren();
      }
    }
    if (this.#refreshing === list) this.#refreshing = undefined;
  }

  /** @param {string} turn */
  #choose(turn) {
    this.#turn = this.#scope.value = turn;
    this.#list?.close();
    this.#list = new FileList(this.#session, turn, this.#sideBySide, this.#comments);
    this.#listed = false;
    this.#main.append(this.#list.element);
    this.#summary.replaceChildren("Loading…");
    this.refresh();
  }

  /**
   * @param {FileList} list
   * @param {Review} review
   */
  #show(list, { turns = [], files = [], unlisted = 0, caveats = [] }) {
    // Turns are only ever added, and the newest comes first.
    for (const { id, prompt, time } of turns) {
      if ([...this.#scope.options].some(({ value }) => value === id)) continue;
      this.#scope.options[0].after(element("option", { value: id }, `Turn at ${timeOfDay.format(new Date(time))}: ${prompt}`));
    }
    this.#scope.value = this.#turn;
    const total = (/** @type {"added" | "removed"} */ key) => files.reduce((sum, file) => sum + file[key], 0);
    const summary = element("span", {}, `${plural(files.length + unlisted, "file")} changed `, counts({ added: total("added"), removed: total("removed") }));
    if (summary.textContent !== this.#summary.textContent) this.#summary.replaceChildren(summary);

    const sentences = unlisted ? [`Only the first ${files.length} files are listed. The command "agent sessions diff" prints them all.`, ...caveats] : caveats;
    list.caveats.replaceChildren(...sentences.map((sentence) => element("p", {}, sentence)));
    if (files.length === 0) {
      const explanation = element("p", {}, "What the agent's tools and commands do to files appears here, for you to review.");
      list.caveats.append(element("div", { className: "message" }, element("h3", {}, "No changes to show"), explanation));
    }
    this.#listed = true;
    list.show(files);
  }

  /** @param {boolean} sideBySide */
  #chooseLayout(sideBySide) {
    localStorage.setItem("diff layout", sideBySide ? "side by side" : "unified");
    if (sideBySide !== this.#sideBySide) this.#list?.setLayout(sideBySide);
    this.#setLayout(sideBySide);
  }

  /** @param {boolean} sideBySide */
  #setLayout(sideBySide) {
    this.#sideBySide = sideBySide;
    this.#layouts.forEach((button, i) => (button.ariaPressed = String(sideBySide === (i === 1))));
  }

  /** @param {unknown} [error] why the last change to the comments is not saved */
  #showComments(error) {
    const count = this.#comments.all.length;
    this.#count.textContent = plural(count, "unsent comment");
    this.#hint.hidden = count > 0;
    this.#count.hidden = this.#send.hidden = count === 0;
    this.#problem.textContent = error && count ? `Your latest comments are only in this tab: ${describe(error)}.` : "";
    if (this.#listed) this.#list?.showComments();
  }

  /** Lists all the comments in a dialog, each with a way to its place. */
  #listComments() {
    const cards = this.#comments.all.map((comment) => {
      const show = element("button", { className: "link", ariaLabel: `Show the comment on ${comment.path}, ${nameLines(comment)}` }, "Show");
      show.onclick = () => {
        dialog.close();
        this.#list?.reveal(comment);
      };
      return commentCard(comment, { reason: "" }, show);
    });
    const top = element("div", { className: "title" }, element("h2", {}, "Unsent comments"), iconButton("close", "Close", () => dialog.close()));
    const dialog = modal("comments", "Unsent comments", top, ...cards);
  }

  async #sendComments() {
    if (this.#send.ariaBusy) return;
    this.#send.ariaBusy = "true";
    this.#send.textContent = "Sending…";
    try {
      await this.#comments.send();
      if (this.#list) this.#done(true);
    } catch (error) {
      this.#problem.textContent = `The comments were not sent, and are still here: ${describe(error)}.`;
    } finally {
      this.#send.ariaBusy = null;
      this.#send.textContent = "Send comments";
    }
  }
}
