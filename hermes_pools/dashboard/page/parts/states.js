// What stands in for content that is on its way, is not there, or could not be had.
import { h, React, useContext } from "../sdk.js";
import { ConnectionContext } from "../store.js";
import { action } from "./controls.js";

export function Loading() {
  return h("p", { className: "pools-quiet", role: "status" }, "Loading…");
}

/** @param {Child[]} children What is not there, and what to do next. */
export function empty(...children) {
  return h("p", { className: "pools-empty" }, ...children);
}

/** @param {string | undefined} message @param {Child[]} more */
export function problem(message, ...more) {
  return message
    ? h("div", { key: message, className: "pools-problem", role: "alert" }, h("p", null, message), ...more)
    : null;
}

function TryAgain() {
  return action("Try again", useContext(ConnectionContext).reload);
}

/**
 * After a failed reload, the earlier content stays below the error, with whatever the user has typed into it.
 * @template Data
 * @param {import("../store.js").Loaded<Data>} loaded @param {(data: Data) => Child} render
 */
export function whenLoaded({ data, error }, render) {
  return h(React.Fragment, null, problem(error?.message, h(TryAgain)), data ? render(data) : !error && h(Loading));
}
