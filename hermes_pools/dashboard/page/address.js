// What the page's address says: the view within this tab.
import { useEffect, useState } from "./sdk.js";

/** @param {Record<string, string>} place */
export function linkTo(place) {
  return `#${new URLSearchParams(place)}`;
}

/** @param {Record<string, string>} place */
export function goTo(place) {
  location.hash = linkTo(place);
}

/** The view is kept after the "#", so that links, reloading and the back button work. */
export function usePlace() {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = () => setHash(location.hash);
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return new URLSearchParams(hash.slice(1));
}
