// Every change, newest first, each with its undo.
import { goTo, usePlace } from "../address.js";
import { action, badge, link, list, listItem, Pages, quiet, row, stack, useOffset } from "../parts/controls.js";
import { Edits } from "../parts/edits.js";
import { useUndo } from "../parts/notice.js";
import { PoolChoice } from "../parts/pool-facts.js";
import { empty, whenLoaded } from "../parts/states.js";
import { h } from "../sdk.js";
import { undoRequests, useChange, useRoute } from "../store.js";
import { moment, number, sourceName } from "../words.js";

/** @param {{ change: Change }} props */
function UndoButton({ change: { id, action: verb, pools, undo_rejects: rejects } }) {
  const { make } = useChange();
  const undo = useUndo();
  const what = `${verb} in ${pools.join(", ")}`;
  if (verb === "approve" && !rejects) {
    return action("Undo", () => undo(`The ${what} stands.`, undoRequests({ changes: [id], decisions: [id] })));
  }
  const request = { route: "undo", body: { id }, describe: () => `Undone: the ${what}.` };
  return action(rejects ? "Undo and reject" : "Undo", () => make(request));
}

/** @param {{ change: Change, isWhole?: boolean }} props */
function PastChange({ change, isWhole }) {
  const who = change.authors.join(", ") || sourceName(change.source);
  return listItem(
    row(
      badge(change.action),
      h("strong", null, change.renamed?.join(" → ") ?? change.pools.join(", ")),
      h("span", { className: "pools-quiet pools-grow" }, `by ${who} · ${moment(change.time)}`),
      change.can_undo ? h(UndoButton, { change }) : quiet(change.action === "purge" ? "cannot be undone" : "undone"),
    ),
    h(Edits, { edits: change.edits, namesPools: change.pools.length > 1 }),
    change.more > 0 &&
      !isWhole &&
      link(`See all ${number(change.edits.length + change.more)} entries`, { view: "history", change: change.id }),
  );
}

/** @param {{ id: string }} props */
function OneChange({ id }) {
  /** @type {import("../store.js").Loaded<Paged & { change: Change }>} */
  const loaded = useRoute("past-change", { id, offset: String(useOffset()) });
  return whenLoaded(loaded, ({ change, offset, total }) =>
    stack(list("Changes", [h(PastChange, { key: id, change, isWhole: true })]), h(Pages, { offset, total })),
  );
}

/** @param {{ pool: string }} props The empty name stands for every pool. */
function Changes({ pool }) {
  const offset = useOffset();
  /** @type {import("../store.js").Loaded<{ changes: Change[], has_more: boolean }>} */
  const loaded = useRoute("history", { pool, offset: String(offset) });
  const items = loaded.data?.changes.map((change) => h(PastChange, { key: change.id, change })) ?? [];
  const nothing = offset
    ? "The history ends before this page."
    : "No changes yet. Whatever you or an agent changes will be here, and can be undone.";
  return stack(
    h(PoolChoice, { label: "Changes to", value: pool, onChange: (name) => goTo({ view: "history", pool: name }) }),
    whenLoaded(loaded, () => list("Changes", items) || empty(nothing)),
    h(Pages, { offset, hasMore: loaded.data?.has_more ?? false }),
  );
}

export function HistoryView() {
  const { pool = "", change } = usePlace();
  return change ? h(OneChange, { id: change }) : h(Changes, { pool });
}
