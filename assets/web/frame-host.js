// The script of a sandboxed frame's host document. The server and the export put it inline.
//
// The host shows the untrusted document in a second frame, which inherits the host's content security policy. Two
// frames are needed because only a parent's policy can keep a frame from navigating itself to another address.

/** Runs in the untrusted document before its own scripts. It is copied there as text, so it can use nothing else in this file. */
function prepareDocument() {
  const host = parent;
  const report = (/** @type {object} */ frameReport) => host.postMessage({ frameReport }, "*");
  const define = (/** @type {object} */ owner, /** @type {string} */ name, /** @type {unknown} */ value) =>
    Object.defineProperty(owner, name, { value, configurable: true, writable: true });

  /** An opaque origin has no storage, and throws when asked for it. This one lasts until the document stops. */
  function memoryStorage() {
    const items = Object.create({
      getItem: (/** @type {string} */ key) => (Object.hasOwn(items, key) ? String(items[key]) : null),
      setItem: (/** @type {string} */ key, /** @type {unknown} */ value) => void (items[key] = String(value)),
      removeItem: (/** @type {string} */ key) => void delete items[key],
      clear: () => Object.keys(items).forEach((key) => delete items[key]),
      key: (/** @type {number} */ index) => Object.keys(items)[index] ?? null,
      get length() {
        return Object.keys(items).length;
      },
    });
    return items;
  }
  define(window, "localStorage", memoryStorage());
  define(window, "sessionStorage", memoryStorage());
  Object.defineProperty(document, "cookie", { get: () => "", set: () => {} });
  // The document has no path or query, and throws when a script gives it one. Only the fragment can change.
  for (const name of /** @type {const} */ (["pushState", "replaceState"])) {
    const change = history[name].bind(history);
    define(history, name, (/** @type {unknown} */ state, /** @type {string} */ title, /** @type {unknown} */ url) =>
      change(state, title, /#.*/.exec(String(url))?.[0]),
    );
  }

  // A content security policy does not cover WebRTC. A nested frame would have a new copy of it, so none may stay.
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection"]) Reflect.deleteProperty(window, name);
  const observer = new MutationObserver((changes) => {
    const added = changes.flatMap((change) => [...change.addedNodes]).filter((node) => node instanceof Element);
    for (const frame of added.flatMap((node) => (node.matches("iframe, frame") ? node : [...node.querySelectorAll("iframe, frame")]))) {
      report({ blocked: frame.getAttribute("src") ?? "" });
      frame.remove();
    }
  });
  const watch = (/** @type {Node} */ root) => observer.observe(root, { childList: true, subtree: true });
  watch(document);
  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (/** @type {ShadowRootInit} */ options) {
    const root = attachShadow.call(this, options);
    watch(root);
    return root;
  };

  // A browser connects for a frame's address and for a preconnect at once, before the observer could remove them.
  const connects = (/** @type {Element} */ node, /** @type {string} */ name, /** @type {string} */ value) =>
    node instanceof HTMLLinkElement ? name === "rel" && /preconnect|dns-prefetch/i.test(value) : name === "src";
  for (const [{ prototype }, property] of /** @type {const} */ ([[HTMLLinkElement, "rel"], [HTMLIFrameElement, "src"]])) {
    /** @type {(this: Element, name: string, value: string) => void} */
    const setAttribute = function (name, value) {
      if (!connects(this, name, value)) Element.prototype.setAttribute.call(this, name, value);
      else if (name === "src") report({ blocked: String(value) });
    };
    define(prototype, "setAttribute", setAttribute);
    Object.defineProperty(prototype, property, {
      set(value) {
        setAttribute.call(this, property, value);
      },
    });
  }
  // It connects for a form too. A form whose method is "dialog" only closes its dialog.
  addEventListener("submit", (event) => {
    if (event.defaultPrevented || !(event.target instanceof HTMLFormElement) || event.target.method === "dialog") return;
    event.preventDefault();
    report({ blocked: event.target.getAttribute("action") });
  });
  HTMLFormElement.prototype.submit = function () {
    report({ blocked: this.getAttribute("action") });
  };

  addEventListener("securitypolicyviolation", ({ blockedURI }) => report({ blocked: blockedURI }), true);
  addEventListener(
    "error",
    ({ target, message }) => {
      if (target instanceof Element) report({ blocked: (target.getAttribute("src") ?? target.getAttribute("href") ?? "").slice(0, 500) });
      else report({ error: message });
    },
    true,
  );
  addEventListener("keydown", (event) => event.key === "Escape" && !event.defaultPrevented && report({ escape: true }));
  // Following a link would replace the document with the browser's error page.
  addEventListener("click", (event) => {
    const link = event.composedPath().find((node) => node instanceof Element && node.matches("a[href]"));
    const address = link instanceof Element ? link.getAttribute("href") : null;
    if (address === null || event.defaultPrevented || /^\s*(#|javascript:)/i.test(address)) return;
    event.preventDefault();
    report({ link: address });
  });
  document.currentScript?.remove();
}

/**
 * Removes the elements for which a browser opens a connection before it consults the content security policy.
 * @param {string} html
 * @returns {string} the same text, if it has none
 */
function withoutConnections(html) {
  if (!/<(link|i?frame|meta[^>]+http-equiv)/i.test(html)) return html;
  const parsed = new DOMParser().parseFromString(html, "text/html");
  let removed = 0;
  const clean = (/** @type {ParentNode} */ root) => {
    for (const node of root.querySelectorAll("iframe, frame, link[rel~=preconnect i], link[rel~=dns-prefetch i], meta[http-equiv=refresh i]")) {
      node.remove();
      removed++;
    }
    for (const template of root.querySelectorAll("template")) clean(template.content);
  };
  clean(parsed);
  return removed ? parsed.documentElement.outerHTML : html;
}

/**
 * Shows the document, and passes messages between it and the page.
 * @param {{html: string, title: string}} content
 * @param {MessagePort} page
 */
function run({ html, title }, page) {
  const frame = document.createElement("iframe");
  frame.title = title;
  frame.setAttribute("sandbox", "allow-scripts allow-forms");
  // Without the base, a link to "#part" would lead to the host's address.
  frame.srcdoc = `<!doctype html><base href="about:srcdoc"><script>(${prepareDocument})()</${"script"}>${withoutConnections(html)}`;
  onmessage = ({ source, data }) => {
    if (source === parent) frame.contentWindow?.postMessage(data, "*");
    else if (source === frame.contentWindow) page.postMessage(data?.frameReport ? { ...data.frameReport } : { message: data });
  };
  addEventListener("securitypolicyviolation", ({ effectiveDirective, blockedURI }) => {
    if (effectiveDirective === "frame-src") page.postMessage({ left: blockedURI });
  });
  document.body.append(frame);
}

onmessage = ({ source, data, ports }) => {
  if (source === parent && parent !== window && ports.length === 1) run(data, ports[0]);
};
