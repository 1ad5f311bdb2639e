// What all views share: the API, the list of pools, and the way in which a change is made and announced.
import { ApiError } from "./api.js";
import { keepKeyboardPlace } from "./focus.js";
import { createContext, useContext, useEffect, useRef, useState } from "./sdk.js";

/**
 * @typedef {object} Connection
 * @property {import("./api.js").Api} api
 * @property {number} revision Goes up whenever what is shown may be out of date.
 * @property {() => void} reload
 * @property {(notice: Notice | null) => void} announce
 */
export const ConnectionContext = createContext(/** @type {Connection} */ ({}));
export const OverviewContext = createContext(/** @type {Overview} */ ({}));

/** @param {string} name */
export function usePool(name) {
  return useContext(OverviewContext).pools.find((pool) => pool.name === name);
}

/** @param {unknown} error @returns {Refusal} */
export function refusalIn(error) {
  return error instanceof ApiError ? error.refusal : { message: String(error) };
}

/** @template Data @typedef {{ data: Data | null, refusal?: Refusal, isCurrent: boolean }} Loaded */

/**
 * Fetch again whenever `key`, `variant` or the revision changes. What is shown stays meanwhile, except for another key.
 * `isCurrent` says whether it is about this variant.
 * @template Data
 * @param {string} key @param {(api: import("./api.js").Api) => Promise<Data>} fetch @param {string} variant
 * @returns {Loaded<Data>}
 */
export function useFetched(key, fetch, variant = "") {
  const { api, revision } = useContext(ConnectionContext);
  /** @typedef {{ key: string, variant: string, data: Data | null, refusal?: Refusal }} Answer */
  const [last, setLast] = useState(/** @type {Answer | null} */ (null));
  useEffect(() => {
    let isWanted = true;
    /** @param {unknown} error */
    const keepDataWith = (error) =>
      setLast((old) => ({ key, variant, data: old?.key === key ? old.data : null, refusal: refusalIn(error) }));
    fetch(api).then(
      (data) => isWanted && setLast({ key, variant, data }),
      (error) => isWanted && keepDataWith(error),
    );
    return () => {
      isWanted = false;
    };
  }, [api, key, variant, revision]);
  return last?.key === key ? { ...last, isCurrent: last.variant === variant } : { data: null, isCurrent: false };
}

/**
 * A list keeps its page until the next one has come, and with it the button that has the focus.
 * @template Data @param {string} route @param {Record<string, string>} query @returns {Loaded<Data>}
 */
export function useRoute(route, query = {}) {
  const { offset = "", around = "", ...list } = query;
  return useFetched(JSON.stringify([route, list]), (api) => api.request(route, query), `${offset} ${around}`);
}

/** The requests that take a change back. @param {Outcome} outcome @returns {UndoRequest[]} */
export function undoRequests({ changes, decisions = [], links = [] }) {
  return [
    ...changes.toReversed().map((id) => /** @type {const} */ ({ route: "undo", id })),
    ...decisions.map((id) => /** @type {const} */ ({ route: "reopen", id })),
    ...links.map((id) => /** @type {const} */ ({ route: "undo-link", id })),
  ];
}

/**
 * `make` posts a change, announces it with its undo, and returns its outcome. It returns null for a refusal. A form
 * shows that beside what was typed. Any other goes to the notice, since the button's row may be gone by then.
 */
export function useChange({ isForm = false } = {}) {
  const { api, reload, announce } = useContext(ConnectionContext);
  const isUnderWay = useRef(false);
  const [isBusy, setBusy] = useState(false);
  const [refusal, setRefusal] = useState(/** @type {Refusal | undefined} */ (undefined));

  /** @param {ChangeRequest} request @returns {Promise<Outcome | null>} */
  async function make(request) {
    if (isUnderWay.current) return null;
    isUnderWay.current = true;
    setBusy(true);
    setRefusal(undefined);
    keepKeyboardPlace();
    try {
      /** @type {Outcome} */
      const outcome = await api.change(request.route, request.body);
      const { refusals, entry } = outcome;
      const steps = request.nextSteps?.(outcome);
      const narrowed = (outcome.narrowed ?? []).map((why) => `${why} To give it to the team, edit who gets it.`);
      const text = [request.describe(outcome), ...(outcome.notes ?? []), ...narrowed].join(" ");
      announce({ text, undo: undoRequests(outcome), refusals, entry, steps });
      return outcome;
    } catch (error) {
      const refused = { ...refusalIn(error), text: request.about };
      /** @type {Step[]} */
      const steps = refused.see || refused.out_of_date ? [] : [["Try again", () => make(request)]];
      if (isForm) setRefusal(refusalIn(error));
      announce(isForm ? null : { text: "", undo: [], refusals: [refused], steps });
      return null;
    } finally {
      isUnderWay.current = false;
      setBusy(false);
      reload();
    }
  }
  return { make, isBusy, refusal, forgetRefusal: () => setRefusal(undefined) };
}
