// Every change, newest first, each with its undo.
import { goTo } from "../address.js";
import { action, badge, Choice, Pages, row, useOffset } from "../parts/controls.js";
import { Edits } from "../parts/edits.js";
import { empty, problem, whenLoaded } from "../parts/states.js";
import { h, useContext } from "../sdk.js";
import { OverviewContext, useChange, useRoute } from "../store.js";
import { counted, moment, sourceName } from "../words.js";

/** @param {{ change: Change }} props */
function PastChange({ change }) {
  const { make, error } = useChange();
  const state = change.action === "purge" ? "cannot be undone" : "undone";
  return h(
    "li",
    { className: "pools-stack pools-tight" },
    row(
      badge(change.action),
      h("strong", null, change.renamed?.join(" → ") ?? change.pools.join(", ")),
      h("span", { className: "pools-quiet pools-grow" }, `by ${sourceName(change.source)} · ${moment(change.time)}`),
      change.can_undo
        ? action("Undo", () => make("undo", { id: change.id }, () => "Undone."))
        : h("span", { className: "pools-quiet" }, state),
    ),
    h(Edits, { edits: change.edits, namesPools: change.pools.length > 1 }),
    change.more > 0 && h("p", { className: "pools-quiet" }, `And ${counted(change.more, "more entry")}.`),
    problem(error?.message),
  );
}

/** @param {{ pool: string }} props The empty name stands for every pool. */
export function HistoryView({ pool }) {
  const { pools } = useContext(OverviewContext);
  const [offset, setOffset] = useOffset(Infinity, pool);
  /** @type {import("../store.js").Loaded<{ changes: Change[], has_more: boolean }>} */
  const loaded = useRoute("history", { pool, offset: String(offset) });
  /** @type {[string, string][]} */
  const options = pools.map(({ name }) => [name, name]);
  return h(
    "div",
    { className: "pools-stack" },
    h(Choice, {
      label: "Changes to",
      value: pool,
      options: [["", "every pool"], ...options],
      onChange: (name) => goTo({ view: "history", pool: name }),
    }),
    whenLoaded(loaded, ({ changes }) =>
      changes.length
        ? h(
            "ul",
            { className: "pools-list", "aria-label": "Changes" },
            changes.map((change) => h(PastChange, { key: change.id, change })),
          )
        : empty("No changes yet. Whatever you or an agent changes will be here, and can be undone."),
    ),
    h(Pages, { offset, hasMore: loaded.data?.has_more ?? false, onChange: setOffset }),
  );
}
