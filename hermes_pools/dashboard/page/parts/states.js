// What stands in for content that is on its way or is not there, and refusals with their next steps.
import { goTo, viewKey } from "../address.js";
import { h, React, useContext, useEffect, useRef } from "../sdk.js";
import { ConnectionContext } from "../store.js";
import { quoted } from "../words.js";
import { action, row } from "./controls.js";

export function Loading() {
  return h("p", { className: "pools-quiet", role: "status" }, "Loading…");
}

/** @param {Child[]} children What is not there, and what to do next. */
export function empty(...children) {
  return h("p", { className: "pools-empty" }, ...children);
}

/** @param {Step[]} steps */
export function buttons(steps) {
  return steps.map(([label, act]) => action(label, act, { key: label }));
}

/** The view in which the cause can be dealt with. @param {Refusal} refusal @returns {[string, Place] | undefined} */
function placeToMend({ see, pool, too_big: isTooBig, out_of_date: isOutOfDate }) {
  if (isOutOfDate) return ["See what has changed", { view: "history" }];
  if (isTooBig && pool === "global") return ["Move project facts out", { view: "triage" }];
  switch (see) {
    case "history":
      return ["Open the history", { view: "history" }];
    case "waiting":
      return ["See what waits", { view: "waiting", pool }];
    case "pools":
      return ["See all pools", {}];
    case "loaded":
      return [isTooBig ? `Make room in ${pool}` : `Open ${pool}`, { pool }];
    case "archive":
      return [`Open the archive of ${pool}`, { pool, part: "archive" }];
  }
}

/**
 * `steps` are those that only the caller knows. In a form, it scrolls into view.
 * @param {{ refusal: Refusal, steps?: Step[], children?: Child }} props
 */
export function Refused({ refusal, steps = [], children }) {
  const { reload } = useContext(ConnectionContext);
  const box = useRef(/** @type {HTMLDivElement | null} */ (null));
  useEffect(() => {
    if (box.current?.closest("form")) box.current.scrollIntoView({ block: "nearest" });
  }, [refusal.message]);
  const [label, place] = placeToMend(refusal) ?? [];
  /** @type {Step[]} */
  const all = [...steps];
  if (label && place) all.push([label, viewKey(place) === viewKey() ? () => showList(reload) : () => goTo(place)]);
  return h(
    "div",
    { ref: box, className: "pools-problem", role: "alert" },
    h("p", null, refusal.text && `${quoted(refusal.text)}: `, refusal.message),
    children,
    all.length > 0 && row(buttons(all)),
  );
}

/** The next step is in the view that is open. @param {() => void} reload */
function showList(reload) {
  reload();
  /** @type {HTMLElement | null} */ (document.querySelector(".pools-list > li"))?.focus();
}

/** Something could not be read. @param {{ refusal: Refusal }} props */
export function Failed({ refusal }) {
  return h(Refused, { refusal, steps: [["Try again", useContext(ConnectionContext).reload]] });
}

/** @param {string[]} messages */
export function failures(messages) {
  return messages.map((message) => h(Failed, { key: message, refusal: { message } }));
}

/**
 * After a failed reload, the earlier content stays below the error, with whatever the user has typed into it.
 * @template Data
 * @param {import("../store.js").Loaded<Data>} loaded @param {(data: Data) => Child} render
 */
export function whenLoaded({ data, refusal }, render) {
  return h(React.Fragment, null, refusal && h(Failed, { refusal }), data ? render(data) : !refusal && h(Loading));
}
