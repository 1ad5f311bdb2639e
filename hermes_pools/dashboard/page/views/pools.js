// Every pool with its budget, below what needs attention.
import { linkTo } from "../address.js";
import { Budget } from "../parts/budget.js";
import { Bridges, whereItLoads } from "../parts/pool-facts.js";
import { empty } from "../parts/states.js";
import { h, Input, useContext, useState } from "../sdk.js";
import { OverviewContext } from "../store.js";
import { counted, number } from "../words.js";
import { Attention } from "./attention.js";

const FEW_POOLS = 10;

/** @param {{ pool: Pool }} props */
function PoolRow({ pool }) {
  const archived = pool.archive_error ? "archive unreadable" : pool.archived ? `${number(pool.archived)} archived` : "";
  return h(
    "li",
    { className: "pools-summary" },
    h(
      "div",
      null,
      h("a", { href: linkTo({ pool: pool.name }) }, pool.name),
      h("div", { className: "pools-quiet" }, whereItLoads(pool)),
    ),
    pool.error
      ? h("span", { className: "pools-warning" }, "Cannot be read")
      : h(Budget, { label: `Budget of ${pool.name}`, chars: pool.chars, limit: pool.limit }),
    h("span", null, [!pool.error && counted(pool.entries, "entry"), archived].filter(Boolean).join(" · ")),
    h("div", null, h(Bridges, { pool })),
  );
}

export function PoolsView() {
  const { pools, program } = useContext(OverviewContext);
  const [filter, setFilter] = useState("");
  const wanted = filter.trim().toLowerCase();
  const shown = pools.filter((pool) =>
    [pool.name, ...pool.folders].some((each) => each.toLowerCase().includes(wanted)),
  );
  /** @param {import("react").ChangeEvent<HTMLInputElement>} event */
  const onChange = (event) => setFilter(event.target.value);
  const label = "Filter by name or folder";
  return h(
    "div",
    { className: "pools-stack" },
    h(Attention),
    pools.length > FEW_POOLS &&
      h(Input, { type: "search", "aria-label": label, placeholder: label, value: filter, onChange }),
    shown.length
      ? h(
          "ul",
          { className: "pools-list", "aria-label": "Pools" },
          shown.map((pool) => h(PoolRow, { key: pool.name, pool })),
        )
      : empty("No pool has that in its name or folder. To look inside the entries, use Search."),
    pools.every((pool) => pool.kind !== "project") &&
      empty(
        "No project has a pool yet. To give one to each of yours, run ",
        h("code", null, `${program} init --scan ~/code`),
      ),
  );
}
