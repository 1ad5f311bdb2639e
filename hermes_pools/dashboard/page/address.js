// What the page's address says: the profile that the dashboard has chosen, and the view within this tab.
import { useEffect, useState } from "./sdk.js";

/**
 * Null until it is known. Hermes tells a plugin nothing of the profile, but puts it into the address just after it has
 * drawn the tab, and with no event.
 */
export function useProfile() {
  const [profile, setProfile] = useState(/** @type {string | null} */ (null));
  useEffect(() => {
    const timer = setInterval(() => setProfile(new URLSearchParams(location.search).get("profile") ?? ""), 100);
    return () => clearInterval(timer);
  }, []);
  return profile;
}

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
