// A project's conflicts, its similar entries side by side, and those that may be out of date.
import { placeOfEntry } from "../address.js";
import { Conflicts } from "../parts/conflict.js";
import { action, link, list, listItem, Pages, quiet, row, stack, useOffset } from "../parts/controls.js";
import { Version } from "../parts/edits.js";
import { EntryList } from "../parts/entry-list.js";
import { lossForTeam } from "../parts/entry.js";
import { empty, whenLoaded } from "../parts/states.js";
import { h } from "../sdk.js";
import { useChange, useRoute } from "../store.js";
import { day, number, quoted } from "../words.js";

/** @param {Entry} entry */
function picked({ id, seen }) {
  return { id, seen };
}

/** @param {{ pool: string, pair: Pair }} props */
function PairRow({ pool, pair: { entries } }) {
  const { make } = useChange();
  /** @param {Entry[]} keep */
  function settle(keep) {
    const remove = entries.filter((entry) => !keep.includes(entry));
    const body = { pool, keep: keep.map(picked), remove: remove.map(picked) };
    const kept = `Kept in ${pool}: ${keep.map(({ text }) => quoted(text)).join(" and ")}`;
    const describe = () =>
      kept + remove.map((entry) => ` Removed: ${quoted(entry.text)}${lossForTeam(entry)}`).join("");
    return make({ route: "settle", body, describe });
  }
  const columns = entries.map((entry, index) => {
    const label = [day(entry.updated), entry.archived && "archived"];
    const other = entries[1 - index].side;
    return h(
      "div",
      { key: entry.id, className: "pools-stack pools-tight" },
      h(Version, { tag: "span", label: label.filter(Boolean).join(" · "), side: entry.side, other }),
      row(
        action("Keep only this", () => settle([entry])),
        link("Open it", placeOfEntry(entry)),
      ),
    );
  });
  return listItem(
    quiet("One may repeat or reverse the other."),
    h("div", { className: "pools-pair" }, columns),
    row(action("Keep both", () => settle(entries))),
  );
}

/** @param {{ pool: string }} props */
function OutOfDate({ pool }) {
  /** @type {import("../store.js").Loaded<Paged & { entries: Entry[] }>} */
  const loaded = useRoute("entries", { pool, trouble: "stale" });
  const entries = loaded.data?.entries ?? [];
  /** @param {Paged} page */
  const heading = ({ total }) =>
    total > 0 &&
    row(h("h3", null, "Expired or out of date"), link(`See all ${number(total)}`, { pool, trouble: "stale" }));
  return stack(whenLoaded(loaded, heading), h(EntryList, { pool, entries }));
}

/** @param {{ pool: string }} props */
export function TidyView({ pool }) {
  /** @type {import("../store.js").Loaded<Paged & { pairs: Pair[] }>} */
  const loaded = useRoute("pairs", { pool, offset: String(useOffset()) });
  return stack(
    h(Conflicts, { pool }),
    whenLoaded(loaded, ({ pairs, offset, total }) => {
      const items = pairs.map((pair) => h(PairRow, { key: pair.entries.map(({ id }) => id).join(), pool, pair }));
      return stack(list("Pairs", items) || empty("No repeats were found here."), h(Pages, { offset, total }));
    }),
    h(OutOfDate, { pool }),
  );
}
