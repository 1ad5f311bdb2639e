// Searching all pools and archives, and the facts that were removed from them.
import { useFieldInAddress, usePlace } from "../address.js";
import { action, entryText, link, list, listItem, PAGE_SIZE, quiet, row, stack } from "../parts/controls.js";
import { EntryList } from "../parts/entry-list.js";
import { keyLabels } from "../parts/entry.js";
import { additionLike, factOf, narrower, replacementOf } from "../parts/fields.js";
import { empty, failures, whenLoaded } from "../parts/states.js";
import { h, Input } from "../sdk.js";
import { useChange, useFetched, useRoute } from "../store.js";
import { counted, quoted, whereItIs, whoGetsIt } from "../words.js";

/** @typedef {Entry & { change: string, has_pool: boolean, successor: Entry | null }} RemovedEntry */

/** @param {number} count */
function summary(count) {
  if (!count) return empty("Nothing matches in the pools and archives. Try other words, or fewer.");
  const text =
    count < PAGE_SIZE ? `${counted(count, "entry")}, best first` : `The best ${count}. Add a word to narrow it down.`;
  return h("p", { className: "pools-quiet", role: "status" }, text);
}

/** A fact that was replaced comes back in its successor's place. @param {RemovedEntry} entry @returns {ChangeRequest} */
function requestToBringBack(entry) {
  const { successor, text } = entry;
  /** @param {Outcome} outcome */
  const where = (outcome) => `${whereItIs(outcome.entry ?? entry)}: ${quoted(text)}${whoGetsIt(outcome.entry)}`;
  if (!successor) {
    const body = additionLike(entry, factOf(entry));
    return { route: "add", body, about: text, describe: (outcome) => `Added to ${where(outcome)}` };
  }
  const audience = narrower(entry.audience, successor.audience);
  const body = replacementOf(successor, factOf(entry), { ...entry, audience });
  return { route: "change", body, about: text, describe: (outcome) => `Back in ${where(outcome)}` };
}

/** @param {{ entry: RemovedEntry }} props */
function RemovedRow({ entry }) {
  const { make } = useChange();
  return listItem(
    entryText(entry.text),
    entry.successor && quiet(`Bringing it back replaces what the entry says now: ${entry.successor.text}`),
    row(
      quiet(`Was in ${whereItIs(entry)}`),
      ...keyLabels(entry),
      link("See the change", { view: "history", change: entry.change }),
      entry.has_pool && action("Bring it back", () => make(requestToBringBack(entry))),
    ),
  );
}

/** @param {{ text: string }} props */
function Removed({ text }) {
  /** @type {import("../store.js").Loaded<{ entries: RemovedEntry[] }>} */
  const loaded = useRoute("removed", { text });
  return whenLoaded(loaded, ({ entries }) => {
    const items = entries.map((entry) => h(RemovedRow, { key: `${entry.pool} ${entry.text}`, entry }));
    return items.length > 0 && stack(h("h2", null, "Removed or replaced"), list("Removed facts", items));
  });
}

export function SearchView() {
  const text = usePlace().query?.trim() ?? "";
  /** @type {import("../store.js").Loaded<{ entries: Entry[], errors: string[] }>} */
  const loaded = useFetched(text, async (api) =>
    text ? api.request("search", { text }) : { entries: [], errors: [] },
  );
  const label = "Search all pools";
  const field = { type: "search", "aria-label": label, placeholder: label, maxLength: 500, autoFocus: true };
  return stack(
    h(Input, { ...field, ...useFieldInAddress("query") }),
    text
      ? whenLoaded(loaded, ({ entries }) => summary(entries.length))
      : empty("Type a few words or a question. Archives are searched too, and removed facts for the exact phrase."),
    failures(loaded.data?.errors ?? []),
    h(EntryList, { entries: loaded.data?.entries ?? [] }),
    text && h(Removed, { text }),
  );
}
