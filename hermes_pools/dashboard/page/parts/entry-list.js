// A list of entries, any of which may be open for a change.
import { useKept } from "../kept.js";
import { h, useEffect, useRef } from "../sdk.js";
import { EntryEditor } from "./entry-editor.js";
import { EntryRow } from "./entry.js";

/** @param {Entry} entry */
function keyOf(entry) {
  return JSON.stringify([entry.pool, entry.archived, entry.id]);
}

/** @param {{ entry: Entry, namesPool: boolean, draft?: Draft, onDraft: (draft: Draft | null) => void }} props */
function Item({ entry, namesPool, draft, onDraft }) {
  const item = useRef(/** @type {HTMLLIElement | null} */ (null));
  const lastField = useRef(draft?.field);
  const isFromEarlier = useRef(Boolean(draft)); // An edit that was left open does not take the focus on return.
  useEffect(() => {
    if (!draft) isFromEarlier.current = false;
    if (!draft && lastField.current) {
      /** @type {HTMLElement | null | undefined} */
      const opener = item.current?.querySelector(`[data-opens="${lastField.current}"]`);
      opener?.focus();
    }
    lastField.current = draft?.field;
  }, [draft]);
  return h(
    "li",
    { ref: item },
    draft
      ? h(EntryEditor, { draft, autoFocus: !isFromEarlier.current, onChange: onDraft })
      : h(EntryRow, { entry, namesPool, onOpen: onDraft }),
  );
}

/**
 * An entry that is open stays, at the top, when the list no longer has it. So keep this drawn while a list loads.
 * @param {{ entries: Entry[], pool?: string, archived?: boolean }} props Without a pool, each entry names its own.
 */
export function EntryList({ entries, pool = "", archived }) {
  const [drafts, setDrafts] = useKept(`edits in ${pool}`, /** @type {Record<string, Draft | undefined>} */ ({}));
  const listed = new Set(entries.map(keyOf));
  /** @param {Entry} entry */
  const belongsHere = (entry) => archived === undefined || entry.archived === archived;
  const unlisted = Object.values(drafts).flatMap((draft) =>
    draft && !listed.has(keyOf(draft.entry)) && belongsHere(draft.entry) ? [draft.entry] : [],
  );
  const items = [...unlisted, ...entries].map((entry) => {
    const key = keyOf(entry);
    /** @param {Draft | null} draft */
    const onDraft = (draft) => setDrafts((old) => ({ ...old, [key]: draft ?? undefined }));
    return h(Item, { key, entry, namesPool: !pool, draft: drafts[key], onDraft });
  });
  return items.length ? h("ul", { className: "pools-list", "aria-label": "Entries" }, items) : null;
}
