// Searching all pools and archives, and the facts that were removed from them.
import { amend, useFieldInAddress, usePlace } from "../address.js";
import { action, entryText, link, list, listItem, PAGE_SIZE, quiet, row, stack, Tabs } from "../parts/controls.js";
import { EntryList } from "../parts/entry-list.js";
import { keyLabels } from "../parts/entry.js";
import { additionLike, factOf, narrower, replacementOf } from "../parts/fields.js";
import { empty, failures, whenLoaded } from "../parts/states.js";
import { h, Input } from "../sdk.js";
import { useChange, useFetched } from "../store.js";
import { counted, quoted, whereItIs, whoGetsIt } from "../words.js";

/** @typedef {Entry & { change: string, has_pool: boolean, successor: Entry | null }} RemovedEntry */

/** @param {number} count */
function summary(count) {
  const text =
    count < PAGE_SIZE ? `${counted(count, "entry")}, best first` : `The best ${count}. Add a word to narrow it down.`;
  if (!count) return empty("Nothing matches here. Try other words, or fewer.");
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

/** @typedef {{ entries: Entry[], removed: RemovedEntry[], errors: string[] }} Found */
/** @type {Found} */
const NOTHING = { entries: [], removed: [], errors: [] };

/** @param {import("../api.js").Api} api @param {string} text @returns {Promise<Found>} */
async function find(api, text) {
  if (!text) return NOTHING;
  /** @type {[Found, { entries: RemovedEntry[] }]} */
  const [found, removed] = await Promise.all([api.request("search", { text }), api.request("removed", { text })]);
  return { ...found, removed: removed.entries };
}

export function SearchView() {
  const { query = "", among } = usePlace();
  const text = query.trim();
  const loaded = useFetched(text, (api) => find(api, text));
  const { entries, removed, errors } = loaded.data ?? NOTHING;
  const showsRemoved = removed.length > 0 && (among ? among === "removed" : !entries.length);
  const titles = { pools: `In the pools (${entries.length})`, removed: `Removed or replaced (${removed.length})` };
  const tabs = { label: "Results", titles, current: showsRemoved ? "removed" : "pools" };
  const label = "Search all pools";
  const field = { type: "search", "aria-label": label, placeholder: label, maxLength: 500, autoFocus: true };
  const rows = removed.map((entry) => h(RemovedRow, { key: `${entry.pool} ${entry.text}`, entry }));
  return stack(
    h(Input, { ...field, ...useFieldInAddress("query") }),
    removed.length > 0 && h(Tabs, { ...tabs, onChoose: (chosen) => amend({ among: chosen }) }),
    text
      ? whenLoaded(loaded, () => summary((showsRemoved ? removed : entries).length))
      : empty("Type a few words or a question. Archives and removed facts are searched too."),
    failures(errors),
    h(EntryList, { entries: showsRemoved ? [] : entries }),
    showsRemoved && list("Removed facts", rows),
  );
}
