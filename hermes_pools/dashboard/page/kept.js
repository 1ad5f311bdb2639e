// What the user has typed or chosen and not yet saved. It outlives its view, until the page is closed or reloaded.
import { useContext, useSyncExternalStore } from "./sdk.js";
import { ConnectionContext } from "./store.js";

/** @type {Map<string, unknown>} */
const values = new Map();
/** @type {Set<() => void>} */
const listeners = new Set();

/** @param {() => void} listener */
function subscribe(listener) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/**
 * Like `useState`, with one value for each name and profile.
 * @template Value
 * @param {string} name @param {Value} initial
 * @returns {[Value, (change: (old: Value) => Value) => void]}
 */
export function useKept(name, initial) {
  const key = JSON.stringify([useContext(ConnectionContext).api.profile, name]);
  const stored = () => /** @type {Value | undefined} */ (values.get(key));
  /** @param {(old: Value) => Value} change */
  const update = (change) => {
    values.set(key, change(stored() ?? initial));
    for (const listener of listeners) listener();
  };
  return [useSyncExternalStore(subscribe, stored) ?? initial, update];
}
