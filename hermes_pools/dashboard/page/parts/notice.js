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

/** In a field, these keys undo typing. @param {KeyboardEvent} event */
function asksToUndo({ key, ctrlKey, metaKey, shiftKey, target }) {
  const isTyping = target instanceof HTMLElement && target.matches(":read-write");
  return key === "z" && (ctrlKey || metaKey) && !shiftKey && !isTyping;
}

/** @param {{ notice: Notice | null }} props */
export function NoticeBar({ notice }) {
  const { api, reload, announce } = useContext(ConnectionContext);
  const bar = useRef(/** @type {HTMLDivElement | null} */ (null));
  useEffect(() => (notice?.byKeyboard && bar.current ? catchLostFocus(bar.current) : undefined), [notice]);
  useEffect(() => {
    /** @param {KeyboardEvent} event */
    const undoByKeys = (event) => {
      if (!notice?.changes.length || !asksToUndo(event)) return;
      event.preventDefault();
      undo(notice.changes);
    };
    addEventListener("keydown", undoByKeys);
    return () => removeEventListener("keydown", undoByKeys);
  }, [notice]);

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
        notice.changes.length > 0 && action("Undo", () => undo(notice.changes), { outlined: false, title: "Ctrl+Z" }),
        action("Dismiss", () => announce(null)),
      ),
  );
}
