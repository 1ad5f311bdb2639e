// The line that says what the last change did or why it was refused, and offers to undo that change.
import { keepKeyboardPlace } from "../focus.js";
import { h, useContext, useEffect, useRef } from "../sdk.js";
import { ConnectionContext, refusalIn } from "../store.js";
import { counted } from "../words.js";
import { action, quiet, row } from "./controls.js";
import { remarkLines } from "./entry.js";
import { buttons, Refused } from "./states.js";

const MOST_REFUSALS = 2;
// The notice's own text says why an entry is private, and a conflict stands in the entry's row, with its buttons.
const SAID_ELSEWHERE = ["private", "conflict"];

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

/** Takes a change back. If that is refused, the notice keeps its Undo for the requests that are left. */
export function useUndo() {
  const { api, reload, announce } = useContext(ConnectionContext);
  const isUnderWay = useRef(false);
  /** @param {string} text What the change did. @param {UndoRequest[]} requests */
  return async (text, requests) => {
    if (isUnderWay.current) return;
    isUnderWay.current = true;
    keepKeyboardPlace();
    const left = [...requests];
    let reopened = 0;
    try {
      for (const { route, id } of requests) {
        reopened += (await api.change(route, { id })).reopened ?? 0;
        left.shift();
      }
      announce({ text: reopened ? `Undone. Waiting again: ${counted(reopened, "change")}.` : "Undone.", undo: [] });
    } catch (error) {
      announce({ text, undo: left, refusals: [refusalIn(error)] });
    }
    isUnderWay.current = false;
    reload();
  };
}

/** @param {{ notice: Notice }} props */
function Shown({ notice }) {
  const { announce } = useContext(ConnectionContext);
  const { text, undo: requests, refusals = [], entry, steps = [] } = notice;
  const undo = useUndo();
  useEffect(() => (requests.length ? undoByKeys(() => undo(text, requests)) : undefined), [notice]);
  return h(
    "div",
    { className: "pools-notice" },
    refusals.slice(0, MOST_REFUSALS).map((refusal, index) => h(Refused, { key: index, refusal })),
    refusals.length > MOST_REFUSALS && quiet(`And ${counted(refusals.length - MOST_REFUSALS, "more refusal")}.`),
    row(
      h("span", { className: "pools-grow" }, text),
      requests.length > 0 && action("Undo", () => undo(text, requests), { outlined: false }),
      buttons(steps),
      action("Dismiss", () => announce(null)),
    ),
    entry && remarkLines(entry.remarks.filter(({ kind }) => !SAID_ELSEWHERE.includes(kind))),
  );
}

/** A screen reader speaks only the changes to an element that was there before. @param {{ notice: Notice | null }} props */
export function NoticeBar({ notice }) {
  return h("div", { role: "status", "aria-label": "Last change" }, notice && h(Shown, { notice }));
}
