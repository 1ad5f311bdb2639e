// The line that says what has just been done, and offers to undo it.
import { h, useContext, useEffect, useRef } from "../sdk.js";
import { asApiError, ConnectionContext } from "../store.js";
import { action, row } from "./controls.js";
import { problem } from "./states.js";

/**
 * The button that made a change may go with its entry. A keyboard then carries on from the bar, unless the user has
 * moved on by then. After a click the focus is left alone, or Space would undo the change instead of scrolling.
 * @param {HTMLElement} bar @returns {() => void} Stops watching.
 */
function catchLostFocus(bar) {
  const observer = new MutationObserver(() => {
    if (document.activeElement === document.body) bar.querySelector("button")?.focus({ preventScroll: true });
  });
  observer.observe(bar.parentElement ?? bar, { childList: true, subtree: true });
  const watching = new AbortController();
  const stop = () => {
    observer.disconnect();
    watching.abort();
  };
  for (const type of ["keydown", "pointerdown", "hashchange"]) {
    addEventListener(type, stop, { capture: true, signal: watching.signal });
  }
  return stop;
}

/**
 * Ctrl+Z is about typing once the user has typed again, and in a field that has text.
 * @param {() => unknown} undo @returns {() => void} Stops listening.
 */
function undoByKeys(undo) {
  const listening = new AbortController();
  /** @param {KeyboardEvent} event */
  const onKey = (event) => {
    const { key, ctrlKey, metaKey, shiftKey, target } = event;
    const hasText = target instanceof HTMLElement && target.matches(":read-write:not(:placeholder-shown)");
    if (key !== "z" || !(ctrlKey || metaKey) || shiftKey || hasText) return;
    event.preventDefault();
    undo();
  };
  addEventListener("keydown", onKey, { signal: listening.signal });
  addEventListener("input", () => listening.abort(), { signal: listening.signal });
  return () => listening.abort();
}

/** @param {{ notice: Notice | null }} props */
export function NoticeBar({ notice }) {
  const { api, reload, announce } = useContext(ConnectionContext);
  const bar = useRef(/** @type {HTMLDivElement | null} */ (null));
  useEffect(() => (notice?.byKeyboard && bar.current ? catchLostFocus(bar.current) : undefined), [notice]);
  useEffect(() => (notice?.changes.length ? undoByKeys(() => undo(notice.changes)) : undefined), [notice]);

  /** @param {string[]} changes */
  async function undo(changes) {
    announce({ text: "Undoing…", problems: [], changes: [] });
    try {
      for (const id of changes) await api.post("undo", { id });
      announce({ text: "Undone.", problems: [], changes: [] });
    } catch (error) {
      announce({ text: "", problems: [asApiError(error).message], changes: [] });
    }
    reload();
  }

  return h(
    "div",
    { ref: bar, role: "status", "aria-label": "Last change", className: notice ? "pools-notice" : undefined },
    notice?.problems.slice(0, 3).map((message) => problem(message)),
    notice &&
      row(
        h("span", { className: "pools-grow" }, notice.text),
        notice.changes.length > 0 && action("Undo", () => undo(notice.changes), { outlined: false }),
        action("Dismiss", () => announce(null)),
      ),
  );
}
