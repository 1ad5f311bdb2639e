// The line that says what has just been done, and offers to undo it.
import { h, useContext, useEffect, useRef } from "../sdk.js";
import { asApiError, ConnectionContext } from "../store.js";
import { action, row } from "./controls.js";
import { problem } from "./states.js";

/** @param {{ notice: Notice | null }} props */
export function NoticeBar({ notice }) {
  const { api, reload, announce } = useContext(ConnectionContext);
  const bar = useRef(/** @type {HTMLDivElement | null} */ (null));
  useEffect(() => {
    // The button that made the change may go with its entry. A keyboard then carries on from here.
    const observer = new MutationObserver(() => {
      if (document.activeElement === document.body)
        bar.current?.querySelector("button")?.focus({ preventScroll: true });
    });
    if (notice && bar.current?.parentElement)
      observer.observe(bar.current.parentElement, { childList: true, subtree: true });
    return () => observer.disconnect();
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
        notice.changes.length > 0 && action("Undo", () => undo(notice.changes), { outlined: false }),
        action("Dismiss", () => announce(null)),
      ),
  );
}
