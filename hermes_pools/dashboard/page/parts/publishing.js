// What moving facts to other pools would publish.
import { useFetched } from "../store.js";
import { warning } from "./controls.js";

/**
 * The repositories that would get each text. `isKnown` is false until the answer for these very moves is there.
 * @param {string} pool @param {Record<string, string>} targets A pool for each text.
 */
export function usePublishing(pool, targets) {
  /** @type {import("../store.js").Loaded<{ published: { text: string, repositories: string[] }[] }>} */
  const { data, refusal } = useFetched(JSON.stringify([pool, targets]), async (api) => {
    if (!Object.keys(targets).length) return { published: [] };
    return api.post("publishing", { pool, targets });
  });
  return {
    repositories: new Map(data?.published.map(({ text, repositories }) => [text, repositories])),
    isKnown: Boolean(data || refusal),
    doubt: refusal && warning(`It is not known whether this publishes anything. ${refusal.message}`),
  };
}

/** @param {string[] | undefined} repositories @param {string} what */
export function publishingWarning(repositories, what = "it") {
  if (!repositories?.length) return null;
  return warning(`The next sync publishes ${what} in ${repositories.join(", ")}.`);
}
