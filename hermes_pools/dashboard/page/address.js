// What the page's address says after the "#": the view, and its pool, page, filter and query.
import { fetchJSON, useEffect, useMemo, useState, useSyncExternalStore } from "./sdk.js";

const TYPING_PAUSE_MILLISECONDS = 200;
// Hermes' menu changes the address without an event of its own, but always during a click.
const CHANGE_EVENTS = ["hashchange", "popstate", "click"];

/** @param {string} hash @returns {Place} */
function placeOf(hash) {
  return Object.fromEntries(new URLSearchParams(hash.slice(1)));
}

/** @param {Place} place */
export function linkTo(place) {
  const given = /** @type {[string, string][]} */ (Object.entries(place).filter(([, value]) => value));
  return `#${new URLSearchParams(given)}`;
}

/** @param {Place} place */
export function goTo(place) {
  location.hash = linkTo(place);
}

/** Go to the same view with these parts of the address changed. @param {Place} changes */
export function amend(changes) {
  goTo({ ...placeOf(location.hash), ...changes });
}

/** @type {Promise<string | undefined>} The profile that the dashboard was started with. */
const ownProfile = fetchJSON("/api/profiles/active").then(
  ({ current }) => current,
  () => "default",
);

/**
 * Hermes often drops the profile from the address, and a reload would then show the one that is active by now. The
 * empty name stands for the dashboard's own, and spares the page the fresh start that Hermes gives it for any other.
 * @param {string} profile
 */
export async function keepProfileInAddress(profile) {
  const name = profile === "default" && profile === (await ownProfile) ? "" : profile;
  const address = new URL(location.href);
  const named = address.searchParams.get("profile");
  if (named === name || named === profile) return;
  address.searchParams.set("profile", name);
  history.replaceState(history.state, "", address);
}

/** The page of its pool that has the entry. @param {Pick<Entry, "pool" | "archived" | "id">} entry @returns {Place} */
export function placeOfEntry({ pool, archived, id }) {
  return { pool, part: archived ? "archive" : "", entry: id };
}

/** The same for all places that differ only in a page, a filter or a query. @param {Place} place */
export function viewKey({ view, pool, part, change } = placeOf(location.hash)) {
  return linkTo({ view: view === "pools" ? "" : view, pool, part: part === "loaded" ? "" : part, change });
}

/** @param {() => void} listener */
function subscribe(listener) {
  for (const type of CHANGE_EVENTS) addEventListener(type, listener);
  return () => CHANGE_EVENTS.forEach((type) => removeEventListener(type, listener));
}

export function usePlace() {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => placeOf(hash), [hash]);
}

/** `value`, once it has stayed the same for a moment. @param {string} value */
export function useSettled(value) {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), TYPING_PAUSE_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

/**
 * The properties of a field whose text is a part of the address. Browsers limit how often a page may rewrite its
 * address, so that waits for a pause. Back skips what was typed on the way.
 * @param {keyof Place} name
 */
export function useFieldInAddress(name) {
  const inAddress = usePlace()[name] ?? "";
  const [typed, setTyped] = useState(/** @type {string | null} */ (null));
  const write = () => {
    if (typed === null) return;
    const link = linkTo({ ...placeOf(location.hash), [name]: typed, page: "" });
    history.replaceState(history.state, "", link);
    dispatchEvent(new HashChangeEvent("hashchange"));
    setTyped(null);
  };
  useEffect(() => {
    const timer = setTimeout(write, TYPING_PAUSE_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [typed]);
  /** @param {import("react").ChangeEvent<HTMLInputElement>} event */
  const onChange = (event) => setTyped(event.target.value);
  return { value: typed ?? inAddress, onChange, onBlur: write };
}
