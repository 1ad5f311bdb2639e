// Searching all pools and archives, and the facts that were removed from them.
import { useFieldInAddress, usePlace } from "../address.js";
import { action, entryText, link, list, listItem, PAGE_SIZE, quiet, row, stack } from "../parts/controls.js";
import { EntryList } from "../parts/entry-list.js";
import { keyLabels } from "../parts/entry.js";
import { additionLike, factOf } from "../parts/fields.js";
import { empty, failures, whenLoaded } from "../parts/states.js";
import { h, Input } from "../sdk.js";
import { useChange, useFetched, useRoute } from "../store.js";
import { counted, quoted, whereItIs, whoGetsIt } from "../words.js";

/** @typedef {Entry & { change: string, has_pool: boolean }} RemovedEntry */

/** @param {number} count */
function summary(count) {
  if (!count) return empty("Nothing matches in the pools and archives. Try other words, or fewer.");
  const text =
    count < PAGE_SIZE ? `${counted(count, "entry")}, best first` : `The best ${count}. Add a word to narrow it down.`;
  return h("p", { className: "pools-quiet", role: "status" }, text);
}

/** @param {{ entry: RemovedEntry }} props */
function RemovedRow({ entry }) {
  const { make } = useChange();
  /** @param {Outcome} outcome */
  const describe = (outcome) =>
    `Added to ${whereItIs(outcome.entry ?? entry)}: ${quoted(entry.text)}${whoGetsIt(outcome.entry)}`;
  const request = { route: "add", body: additionLike(entry, factOf(entry)), about: entry.text, describe };
  return listItem(
    entryText(entry.text),
    row(
      quiet(`Was in ${whereItIs(entry)}`),
      ...keyLabels(entry),
      link("See the change", { view: "history", change: entry.change }),
      entry.has_pool && action("Bring it back", () => make(request)),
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
