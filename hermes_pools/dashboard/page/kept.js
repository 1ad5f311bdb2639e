// What the user has typed or chosen and not yet saved. The browser stores it, so it outlives a reload and a restart.
import { useContext, useMemo, useSyncExternalStore } from "./sdk.js";
import { ConnectionContext } from "./store.js";

/** @param {() => void} listener */
function subscribe(listener) {
  addEventListener("storage", listener);
  return () => removeEventListener("storage", listener);
}

/**
 * Like `useState`, with one value for each name and profile. All windows share it.
 * @template Value
 * @param {string} name @param {Value} initial
 * @returns {[Value, (change: (old: Value) => Value) => void]}
 */
export function useKept(name, initial) {
  const key = JSON.stringify(["hermes-pools", useContext(ConnectionContext).api.config, name]);
  const blank = JSON.stringify(initial);
  const read = () => localStorage.getItem(key) ?? blank;
  /** @param {(old: Value) => Value} change */
  const update = (change) => {
    const json = JSON.stringify(change(JSON.parse(read())));
    if (json === blank) localStorage.removeItem(key);
    else localStorage.setItem(key, json);
    dispatchEvent(new StorageEvent("storage", { key })); // The browser tells only the other windows.
  };
  const stored = useSyncExternalStore(subscribe, read);
  return [useMemo(() => JSON.parse(stored), [stored]), update];
}
