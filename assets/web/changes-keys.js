// The keyboard in the Changes view. The list of files is one stop for Tab, and so are all of the diffs.

/**
 * Makes a container's elements of the class "stop" one stop for Tab, among which the arrow keys move.
 * @param {HTMLElement} container
 * @returns {() => void} call it when stops have come or gone
 */
export function oneTabStop(container) {
  /** @type {HTMLElement | null} */
  let current = null;
  const makeCurrent = (/** @type {HTMLElement | null} */ stop) => {
    if (current) current.tabIndex = -1;
    current = stop;
    if (current) current.tabIndex = 0;
  };
  container.addEventListener("focusin", ({ target }) => target instanceof HTMLElement && target.matches(".stop") && makeCurrent(target));
  container.addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (!(target instanceof HTMLElement) || !target.matches(".stop") || event.ctrlKey || event.metaKey || event.altKey) return;
    const next = moves[key]?.(container, target);
    if (moves[key]) event.preventDefault();
    next?.focus({ preventScroll: true });
    next?.scrollIntoView({ block: key === "n" || key === "p" ? "start" : "nearest" });
  });
  return () => {
    if (!current?.isConnected || current.closest("[hidden]")) makeCurrent(walker(container, container, ".stop").nextNode());
  };
}

/**
 * @param {HTMLElement} container
 * @param {HTMLElement} from
 * @param {string} selector
 * @returns {{nextNode(): HTMLElement | null, previousNode(): HTMLElement | null}} walks over the matches that are not hidden
 */
function walker(container, from, selector) {
  const walk = document.createTreeWalker(container, NodeFilter.SHOW_ELEMENT, (node) => {
    if (!(node instanceof HTMLElement) || node.hidden) return NodeFilter.FILTER_REJECT;
    return node.matches(selector) ? NodeFilter.FILTER_ACCEPT : NodeFilter.FILTER_SKIP;
  });
  walk.currentNode = from;
  return /** @type {any} */ (walk);
}

/**
 * Returns the stop in the next or the previous row, on the same side if that row has one there.
 * @param {HTMLElement} container
 * @param {HTMLElement} from
 * @param {"nextNode" | "previousNode"} direction
 * @returns {HTMLElement | null}
 */
function inOtherRow(container, from, direction) {
  const walk = walker(container, from, ".stop");
  const row = from.closest("tr");
  let stop = walk[direction]();
  while (row && stop?.closest("tr") === row) stop = walk[direction]();
  return stop?.closest("tr")?.querySelector(`.stop[name=${from.getAttribute("name") ?? "new"}]`) ?? stop;
}

/** @type {Record<string, ((container: HTMLElement, from: HTMLElement) => HTMLElement | null | undefined) | undefined>} */
const moves = {
  ArrowDown: (container, from) => inOtherRow(container, from, "nextNode"),
  ArrowUp: (container, from) => inOtherRow(container, from, "previousNode"),
  ArrowLeft: (_, from) => from.closest("tr")?.querySelector(".stop[name=old]"),
  ArrowRight: (_, from) => from.closest("tr")?.querySelector(".stop[name=new]"),
  n: (container, from) => walker(container, from, ".stop.file-stop").nextNode(),
  p: (container, from) => walker(container, from, ".stop.file-stop").previousNode(),
  Home: (container) => walker(container, container, ".stop").nextNode(),
  End: (container) => /** @type {HTMLElement[]} */ ([...container.querySelectorAll(".file-stop")]).findLast((stop) => !stop.closest("[hidden]")),
};
