import { element } from "./dom.js";

/** @typedef {"old" | "new"} Side */
/** @typedef {{side: Side, first: number, last: number}} Range */

/** The lines of one diff, as companion/render/diff.go writes them. Each line's number becomes a button. */
export class DiffLines {
  /** @type {Record<Side, Map<number, HTMLButtonElement>>} */
  #buttons = { old: new Map(), new: new Map() };

  /** @param {HTMLTableElement} table */
  constructor(table) {
    this.table = table;
    for (const cell of /** @type {NodeListOf<HTMLElement>} */ (table.querySelectorAll("[data-old], [data-new]"))) {
      const side = cell.dataset.old ? "old" : "new";
      const value = cell.dataset[side] ?? "";
      const ariaLabel = `Comment on ${side === "old" ? "old " : ""}line ${value}`;
      const button = element("button", { className: "line stop", tabIndex: -1, name: side, value, ariaLabel }, value);
      cell.replaceChildren(button);
      this.#buttons[side].set(Number(value), button);
    }
  }

  /**
   * @param {Side} side
   * @param {number} number
   */
  button(side, number) {
    return this.#buttons[side].get(number);
  }

  /**
   * @param {Range} range
   * @returns {string | undefined} the lines' code, if all of them show
   */
  code({ side, first, last }) {
    const lines = [];
    for (let number = first; number <= last; number++) {
      const cell = this.#codeCell(side, number);
      if (!cell) return undefined;
      lines.push(cell.querySelector("code")?.textContent);
    }
    return lines.join("\n");
  }

  /**
   * Returns the lines from one button to the row of another. They are all on the first one's side, and stop at a fold.
   * @param {HTMLButtonElement} from
   * @param {HTMLButtonElement} to
   * @returns {Range}
   */
  between(from, to) {
    const side = /** @type {Side} */ (from.name);
    const rowOf = (/** @type {Element | undefined} */ button) => button?.closest("tr")?.rowIndex ?? NaN;
    const goal = rowOf(to);
    let [first, last] = [Number(from.value), Number(from.value)];
    while (rowOf(this.button(side, last + 1)) <= goal) last++;
    while (rowOf(this.button(side, first - 1)) >= goal) first--;
    return { side, first, last };
  }

  /**
   * Gives a class to the cells of some ranges, and takes it from all others.
   * @param {string} className
   * @param {Range[]} ranges
   */
  mark(className, ranges) {
    for (const cell of this.table.querySelectorAll(`.${className}`)) cell.classList.remove(className);
    for (const { side, first, last } of ranges) {
      for (let number = first; number <= last; number++) {
        this.button(side, number)?.parentElement?.classList.add(className);
        this.#codeCell(side, number)?.classList.add(className);
      }
    }
  }

  /**
   * Adds a row under a range's last line, after any that have been added there.
   * @param {Range} range
   * @param {HTMLElement} content
   * @returns {HTMLElement} the row
   */
  addRow({ side, last }, content) {
    const added = element("tr", { className: `thread ${side}` }, element("td", { colSpan: this.table.querySelectorAll("col").length }, content));
    /** @type {Element | null | undefined} */
    let row = this.button(side, last)?.closest("tr");
    while (row?.nextElementSibling?.matches(".thread")) row = row.nextElementSibling;
    row?.after(added);
    return added;
  }

  /**
   * @param {Side} side
   * @param {number} number
   */
  #codeCell(side, number) {
    let cell = this.button(side, number)?.parentElement?.nextElementSibling;
    if (cell && !cell.matches(".code")) cell = cell.nextElementSibling;
    return cell;
  }
}
