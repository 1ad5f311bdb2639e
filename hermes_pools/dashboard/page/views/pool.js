// One pool: its entries, its archive, and the block that the model gets.
import { goTo, linkTo } from "../address.js";
import { Budget } from "../parts/budget.js";
import { PAGE_SIZE, Pages, row, Tabs, useOffset } from "../parts/controls.js";
import { EntryList } from "../parts/entry-list.js";
import { NewEntry, useNewFact } from "../parts/new-entry.js";
import { Bridges, whereItLoads } from "../parts/pool-facts.js";
import { empty, whenLoaded } from "../parts/states.js";
import { h, useContext } from "../sdk.js";
import { OverviewContext, useRoute } from "../store.js";
import { number } from "../words.js";

const NO_ENTRIES = "No entries yet. Add one here, or ask Hermes to remember something.";
const EMPTY_ARCHIVE =
  "The archive is empty. An archived entry costs no budget, and comes back when a message or a file calls for it.";

/** @param {{ pool: Pool, archived: boolean }} props */
function Entries({ pool, archived }) {
  const count = archived ? pool.archived : pool.entries;
  const [offset, setOffset] = useOffset(count, String(archived));
  /** @type {import("../store.js").Loaded<{ entries: Entry[], total: number }>} */
  const loaded = useRoute("entries", { pool: pool.name, archived: String(archived), offset: String(offset) });
  return h(
    "div",
    { className: "pools-stack" },
    h(NewEntry, { pool, inArchive: archived }),
    whenLoaded(loaded, ({ total }) => !total && empty(archived ? EMPTY_ARCHIVE : NO_ENTRIES)),
    h(EntryList, { pool: pool.name, archived, entries: loaded.data?.entries ?? [] }),
    h(Pages, { offset, total: count, hasMore: offset + PAGE_SIZE < count, onChange: setOffset }),
  );
}

/** @param {{ name: string }} props */
function Block({ name }) {
  /** @type {import("../store.js").Loaded<{ block: string }>} */
  const loaded = useRoute("block", { pool: name });
  const about =
    "A new session in this project gets exactly this in its system prompt, after Hermes' global memory. " +
    "A running one catches up when Hermes compacts it.";
  return whenLoaded(loaded, ({ block }) =>
    block
      ? h(
          "div",
          { className: "pools-stack" },
          h("p", { className: "pools-quiet" }, about),
          h("pre", { tabIndex: 0 }, block),
        )
      : empty("Nothing, since memory.memory_enabled is off. Turn it on under Config."),
  );
}

/** The pool may have been renamed or deleted while the user was typing. @param {{ name: string }} props */
function Missing({ name }) {
  const [{ text }] = useNewFact(name);
  return h(
    "div",
    { className: "pools-stack" },
    empty(`There is no pool named "${name}" in this profile. `, h("a", { href: linkTo({}) }, "See all pools")),
    text && h("p", { className: "pools-text", dir: "auto" }, `Not added: ${text}`),
    h(EntryList, { pool: name, entries: [] }),
  );
}

/** @param {{ name: string, part: string }} props */
export function PoolView({ name, part }) {
  const pool = useContext(OverviewContext).pools.find((each) => each.name === name);
  if (!pool) return h(Missing, { name });
  const isProject = pool.kind === "project";
  const titles = {
    loaded: `Loaded (${number(pool.entries)})`,
    archive: `Archive (${number(pool.archived)})`,
    block: "What does the model see here?",
  };
  return h(
    "div",
    { className: "pools-stack" },
    row(
      h("h2", null, name),
      !pool.error && h(Budget, { label: `Budget of ${name}`, chars: pool.chars, limit: pool.limit }),
      h("span", { className: "pools-grow" }),
      h("a", { href: linkTo({ view: "history", pool: name }) }, "Its history"),
    ),
    row(h("span", { className: "pools-quiet" }, whereItLoads(pool)), h(Bridges, { pool })),
    isProject &&
      h(Tabs, { label: "Parts", titles, current: part, onChoose: (next) => goTo({ pool: name, part: next }) }),
    isProject && part === "block"
      ? h(Block, { name })
      : h(Entries, { pool, archived: isProject && part === "archive" }),
  );
}
