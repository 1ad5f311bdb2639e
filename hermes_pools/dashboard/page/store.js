// What all views share: the API, the list of pools, and the way in which a change is made and announced.
import { ApiError } from "./api.js";
import { createContext, useContext, useEffect, useState } from "./sdk.js";

/**
 * @typedef {object} Connection
 * @property {import("./api.js").Api} api
 * @property {number} revision Goes up whenever what is shown may be out of date.
 * @property {() => void} reload
 * @property {(notice: Notice | null) => void} announce
 */
export const ConnectionContext = createContext(/** @type {Connection} */ ({}));
export const OverviewContext = createContext(/** @type {Overview} */ ({}));

/** @param {unknown} error */
export function asApiError(error) {
  return error instanceof ApiError ? error : new ApiError(String(error));
}

/** @template Data @typedef {{ data: Data | null, error: ApiError | null }} Loaded */

/**
 * Fetch again whenever `key` or the revision changes. What is shown stays during a reload, but not for another key.
 * @template Data
 * @param {string} key @param {(api: import("./api.js").Api) => Promise<Data>} fetch
 * @returns {Loaded<Data>}
 */
export function useFetched(key, fetch) {
  const { api, revision } = useContext(ConnectionContext);
  const [last, setLast] = useState(/** @type {Loaded<Data> & { key: string }} */ ({ key, data: null, error: null }));
  useEffect(() => {
    let isWanted = true;
    fetch(api).then(
      (data) => isWanted && setLast({ key, data, error: null }),
      (error) =>
        isWanted && setLast((old) => ({ key, data: old.key === key ? old.data : null, error: asApiError(error) })),
    );
    return () => {
      isWanted = false;
    };
  }, [api, key, revision]);
  return last.key === key ? last : { data: null, error: null };
}

/** @template Data @param {string} route @param {Record<string, string>} query @returns {Loaded<Data>} */
export function useRoute(route, query = {}) {
  return useFetched(JSON.stringify([route, query]), (api) => api.request(route, query));
}

/**
 * `make` posts a change and announces it with its undo, and says whether that worked. A refusal stays in `error`, for
 * the caller to show beside what the user has typed or pressed.
 */
export function useChange() {
  const { api, reload, announce } = useContext(ConnectionContext);
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState(/** @type {ApiError | null} */ (null));

  /** @param {string} route @param {object} body @param {(outcome: Outcome) => string} describe */
  async function make(route, body, describe) {
    if (isBusy) return false;
    setBusy(true);
    const byKeyboard = document.activeElement?.matches(":focus-visible");
    try {
      const outcome = await api.post(route, body);
      announce({ text: describe(outcome), problems: outcome.refused ?? [], changes: outcome.changes, byKeyboard });
      setError(null);
      return true;
    } catch (failure) {
      setError(asApiError(failure));
      return false;
    } finally {
      setBusy(false);
      reload();
    }
  }
  return { make, isBusy, error };
}
