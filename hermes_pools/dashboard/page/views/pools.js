// Every pool with its budget, below what needs attention.
import { useFieldInAddress } from "../address.js";
import { Budget } from "../parts/budget.js";
import { link, list, Pages, quiet, row, stack, usePageOf } from "../parts/controls.js";
import { bridgeLine, isolation, whereItLoads } from "../parts/pool-facts.js";
import { empty } from "../parts/states.js";
import { h, Input, useContext } from "../sdk.js";
import { OverviewContext } from "../store.js";
import { counted, number } from "../words.js";
import { Attention } from "./attention.js";

const FEW_POOLS = 10;

/** @param {{ pool: Pool }} props */
function PoolRow({ pool }) {
  const archived = pool.archive_error ? "archive unreadable" : pool.archived ? `${number(pool.archived)} archived` : "";
  return h(
    "li",
    { className: "pools-summary", tabIndex: -1 },
    h("div", null, row(link(pool.name, { pool: pool.name }), isolation(pool)), quiet(whereItLoads(pool))),
    pool.error
      ? h("span", { className: "pools-warning" }, "Cannot be read")
      : h(Budget, { label: `Budget of ${pool.name}`, chars: pool.chars, limit: pool.limit }),
    h("span", null, [!pool.error && counted(pool.entries, "entry"), archived].filter(Boolean).join(" · ")),
    h("div", null, pool.bridges.length ? pool.bridges.map(bridgeLine) : quiet("Not bridged")),
  );
}

export function PoolsView() {
  const { pools, program } = useContext(OverviewContext);
  const filter = useFieldInAddress("filter");
  const wanted = filter.value.trim().toLowerCase();
  const { shown, ...page } = usePageOf(
    pools.filter((pool) => [pool.name, ...pool.folders].some((each) => each.toLowerCase().includes(wanted))),
  );
  const label = "Filter by name or folder";
  const items = shown.map((pool) => h(PoolRow, { key: pool.name, pool }));
  return stack(
    h(Attention),
    (pools.length > FEW_POOLS || filter.value) &&
      h(Input, { type: "search", "aria-label": label, placeholder: label, ...filter }),
    list("Pools", items) || empty("No pool has that in its name or folder. To look inside the entries, use Search."),
    h(Pages, page),
    pools.every((pool) => pool.kind !== "project") &&
      empty(
        "No project has a pool yet. To give one to each of yours, run ",
        h("code", null, `${program} init --scan ~/code`),
      ),
  );
}
