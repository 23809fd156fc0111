import { byID } from "./dom.js";

const opener = byID("open-drawer");

/**
 * Opens or closes the sidebar, which on a narrow screen slides over the session.
 * @param {boolean} open
 */
export function setDrawer(open) {
  if (opener.ariaExpanded === String(open)) return;
  opener.ariaExpanded = String(open);
  document.body.classList.toggle("drawer-open", open);
  byID("session").inert = open;
  (open ? byID("close-drawer") : opener).focus();
}

opener.onclick = () => setDrawer(true);
byID("close-drawer").onclick = byID("scrim").onclick = () => setDrawer(false);
byID("sidebar").onkeydown = (event) => {
  if (event.key === "Escape") setDrawer(false);
};
matchMedia("(width < 48rem)").onchange = () => setDrawer(false);
