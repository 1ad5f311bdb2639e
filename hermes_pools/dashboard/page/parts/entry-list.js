// A list of entries, any of which may be open for a change.
import { useKept } from "../kept.js";
import { h, useEffect, useRef } from "../sdk.js";
import { useFetched, usePool } from "../store.js";
import { list } from "./controls.js";
import { EntryEditor } from "./entry-editor.js";
import { EntryRow } from "./entry.js";

/** @typedef {(draft: Draft) => Draft | null} DraftChange */

/** @param {Entry} entry */
function keyOf(entry) {
  return JSON.stringify([entry.pool, entry.archived, entry.id]);
}

/**
 * @param {{ entry: Entry, namesPool: boolean, isLinked: boolean, correction?: string, draft?: Draft,
 *   onOpen: (draft: Draft) => void, update: (change: DraftChange) => void }} props
 */
function Item({ isLinked, draft, update, ...rowProps }) {
  const item = useRef(/** @type {HTMLLIElement | null} */ (null));
  const lastField = useRef(draft?.field);
  const wasOpenedHere = useRef(false); // An edit that was left open does not take the focus on return.
  useEffect(() => {
    if (!draft && lastField.current && document.activeElement === document.body) {
      /** @type {HTMLElement | null | undefined} */
      const opener = item.current?.querySelector(`[data-opens="${lastField.current}"]`);
      opener?.focus();
    }
    lastField.current = draft?.field;
  }, [draft?.field]);
  useEffect(() => void (isLinked && item.current?.focus()), [isLinked]);
  /** @param {Draft} opened */
  const onOpen = (opened) => {
    wasOpenedHere.current = true;
    rowProps.onOpen(opened);
  };
  return h(
    "li",
    { ref: item, tabIndex: -1, "aria-current": isLinked || undefined },
    draft
      ? h(EntryEditor, { draft, autoFocus: wasOpenedHere.current, update, onOpen })
      : h(EntryRow, { ...rowProps, onOpen }),
  );
}

/**
 * What `check` can mend, by each entry's fingerprint. It runs git, so it is asked only about stale entries.
 * @param {string} pool @param {Entry[]} entries
 */
function useCorrections(pool, entries) {
  const isProject = usePool(pool)?.kind === "project";
  const hasStale = isProject && entries.some(({ remarks }) => remarks.some(({ kind }) => kind === "stale"));
  /** @type {import("../store.js").Loaded<{ corrections: { seen: string, reasons: string[] }[] } | null>} */
  const { data } = useFetched(`${hasStale}`, async (api) => (hasStale ? api.request("corrections", { pool }) : null));
  return new Map(data?.corrections.map(({ seen, reasons }) => [seen, reasons.join("; ")]));
}

/**
 * An entry that is open stays, at the top, when the list no longer has it. So keep this drawn while a list loads.
 * Without a pool, each entry names its own. `linked` is the id of the entry that the address names.
 * @param {{ entries: Entry[], pool?: string, archived?: boolean, linked?: string }} props
 */
export function EntryList({ entries, pool = "", archived, linked }) {
  const corrections = useCorrections(pool, entries);
  const [drafts, setDrafts] = useKept(`edits in ${pool}`, /** @type {Draft[]} */ ([]));
  const listed = new Set(entries.map(keyOf));
  /** @param {Entry} entry */
  const belongsHere = (entry) => archived === undefined || entry.archived === archived;
  const unlisted = drafts
    .map((draft) => draft.entry)
    .filter((entry) => !listed.has(keyOf(entry)) && belongsHere(entry));
  const items = [...unlisted, ...entries].map((entry) => {
    const key = keyOf(entry);
    const isOfEntry = (/** @type {Draft} */ draft) => keyOf(draft.entry) === key;
    return h(Item, {
      key,
      entry,
      namesPool: !pool || archived === undefined,
      isLinked: entry.id === linked,
      correction: corrections.get(entry.seen),
      draft: drafts.find(isOfEntry),
      onOpen: (draft) => setDrafts((old) => [...old.filter((each) => !isOfEntry(each)), draft]),
      update: (change) =>
        setDrafts((old) => old.flatMap((draft) => (isOfEntry(draft) ? (change(draft) ?? []) : draft))),
    });
  });
  return list("Entries", items);
}
