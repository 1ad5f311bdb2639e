// Keeping the keyboard's place when a change takes away the button that made it.

/**
 * If the focus is lost before the user moves on, it goes to the row that then stands in this one's place, or else to
 * the notice. After a click it is left alone, or Space would press a button instead of scrolling.
 */
export function keepKeyboardPlace() {
  const pressed = document.activeElement;
  const tab = pressed?.closest(".pools");
  if (!tab || !pressed?.matches(":focus-visible")) return;
  const item = pressed.closest(".pools-list > li");
  const list = item?.parentElement;
  const position = item && list ? [...list.children].indexOf(item) : 0;

  const observer = new MutationObserver(() => {
    if (document.activeElement !== document.body) return;
    const neighbour = list?.isConnected && (list.children[position] ?? list.lastElementChild);
    /** @type {HTMLElement | null} */ (neighbour || tab.querySelector(".pools-notice button"))?.focus();
  });
  observer.observe(tab, { childList: true, subtree: true });
  const watching = new AbortController();
  const stop = () => {
    observer.disconnect();
    watching.abort();
  };
  for (const type of ["keydown", "pointerdown", "hashchange"]) {
    addEventListener(type, stop, { capture: true, signal: watching.signal });
  }
}
