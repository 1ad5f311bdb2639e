// A project's conflicts and similar entries, side by side.
import { placeOfEntry } from "../address.js";
import { action, link, list, listItem, Pages, quiet, row, stack, useOffset, warning } from "../parts/controls.js";
import { Version } from "../parts/edits.js";
import { lossForTeam, requestTo } from "../parts/entry.js";
import { empty, whenLoaded } from "../parts/states.js";
import { h } from "../sdk.js";
import { useChange, useRoute } from "../store.js";
import { day, quoted } from "../words.js";

const REJECTED = "A conflict is still open, with a text that this pool lacks. See it with: hermes-pools conflicts";

/** @param {Entry} entry */
function picked({ id, seen }) {
  return { id, seen };
}

/** A conflict with a removal has only one entry. @param {{ pool: string, pair: Pair }} props */
function PairRow({ pool, pair: { entries, authors, conflict } }) {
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
  const isPair = entries.length > 1;
  const columns = entries.map((entry, index) => {
    const label = [authors[index] && `By ${authors[index]}`, day(entry.updated), entry.archived && "archived"];
    const other = entries[1 - index]?.side;
    return h(
      "div",
      { key: entry.id, className: "pools-stack pools-tight" },
      h(Version, { tag: "span", label: label.filter(Boolean).join(" · "), side: entry.side, other }),
      row(isPair && action("Keep only this", () => settle([entry])), link("Open it", placeOfEntry(entry))),
    );
  });
  return listItem(
    conflict ? warning(`In conflict: it was ${conflict}.`) : quiet("One may repeat or reverse the other."),
    h("div", { className: "pools-pair" }, columns),
    row(
      action(isPair ? "Keep both" : "Keep it", () => settle(entries)),
      !isPair && action("Remove it", () => make(requestTo(entries[0], "remove"))),
    ),
  );
}

/** @param {{ pool: string }} props */
export function TidyView({ pool }) {
  /** @type {import("../store.js").Loaded<Paged & { pairs: Pair[], has_waiting_conflict: boolean, has_rejected_conflict: boolean }>} */
  const loaded = useRoute("pairs", { pool, offset: String(useOffset()) });
  return whenLoaded(
    loaded,
    ({ pairs, has_waiting_conflict: waits, has_rejected_conflict: rejected, offset, total }) => {
      const items = pairs.map((pair) => h(PairRow, { key: pair.entries.map(({ id }) => id).join(), pool, pair }));
      return stack(
        waits && warning("A conflict waits for your approval. ", link("Review it", { view: "waiting", pool })),
        rejected && warning(REJECTED),
        list("Pairs", items) || empty("No two entries here look alike."),
        h(Pages, { offset, total }),
      );
    },
  );
}
