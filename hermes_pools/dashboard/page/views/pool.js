// One pool: its entries, and the tabs of a project's other parts.
import { goTo, linkTo, usePlace } from "../address.js";
import { Budget } from "../parts/budget.js";
import { Choice, entryText, link, named, Pages, quiet, row, stack, Tabs, useOffset } from "../parts/controls.js";
import { EntryList } from "../parts/entry-list.js";
import { NewEntry, useNewFact } from "../parts/new-entry.js";
import { bridgeLine, isolation, whereItLoads } from "../parts/pool-facts.js";
import { empty, Loading, whenLoaded } from "../parts/states.js";
import { h, useRef } from "../sdk.js";
import { usePool, useRoute } from "../store.js";
import { counted, number } from "../words.js";
import { SyncButton } from "./attention.js";
import { ModelView } from "./model.js";
import { CheckButton, Offers, WholeArchive } from "./project.js";
import { TidyView } from "./tidy.js";

const NO_ENTRIES = "No entries yet. Add one here, or ask Hermes to remember something.";
const EMPTY_ARCHIVE =
  "The archive is empty. An archived entry costs no budget, and comes back when a message or a file calls for it.";
/** @type {Map<string | undefined, string>} */
const TROUBLES = new Map([
  ["stale", "The entries that may be out of date."],
  ["held", "The entries that a bridge holds back."],
  ["blocked", "The entries that the model does not see."],
]);
const NO_TOPIC = "none";
const MOST_TOPIC_LINKS = 15;

/** @typedef {{ name: string, entries: number }} Topic */

/** The largest topics as links and, if there are more, all of them as a choice. @param {{ topics: Topic[] }} props */
function Topics({ topics }) {
  const { pool, part, topic: current = "" } = usePlace();
  if (!current && topics.every(({ name }) => name === NO_TOPIC)) return null;
  /** @param {Topic} topic @returns {[string, string]} */
  const option = ({ name, entries }) => [name, `${name === NO_TOPIC ? "no topic" : name} (${number(entries)})`];
  const options = [...named([], "all topics"), ...topics.map(option)];
  const links = options
    .slice(0, MOST_TOPIC_LINKS)
    .map(([topic, title]) =>
      h("a", { key: topic, href: linkTo({ pool, part, topic }), "aria-current": topic === current }, title),
    );
  return h(
    "nav",
    { className: "pools-row", "aria-label": "Topics" },
    links,
    options.length > MOST_TOPIC_LINKS &&
      h(Choice, { label: "More", value: current, options, onChange: (topic) => goTo({ pool, part, topic }) }),
  );
}

/** @param {Pool} pool @param {boolean} archived */
function noEntries(pool, archived) {
  if (archived) return empty(EMPTY_ARCHIVE);
  if (!pool.archived) return empty(NO_ENTRIES);
  const archive = link(`${counted(pool.archived, "entry")} in the archive`, { pool: pool.name, part: "archive" });
  return empty("Nothing is loaded at the start of a session. This project has ", archive, ".");
}

/** @param {{ pool: Pool, archived: boolean }} props */
function Entries({ pool, archived }) {
  const { topic = "", trouble, entry: linked = "" } = usePlace();
  const about = TROUBLES.get(trouble);
  const query = { pool: pool.name, archived: String(archived), offset: String(useOffset()), topic, around: linked };
  /** @type {import("../store.js").Loaded<Paged & { entries: Entry[], topics: Topic[] }>} */
  const loaded = useRoute("entries", about && trouble ? { ...query, trouble } : query);
  const entries = loaded.data?.entries ?? [];
  const nothing = about || topic ? empty("No entry is like that now.") : noEntries(pool, archived);
  const lastFound = useRef(""); // If the entry leaves while the user looks on, the link was still a good one.
  if (entries.some(({ id }) => id === linked)) lastFound.current = linked;
  const hasLeft = linked && loaded.isCurrent && lastFound.current !== linked;
  return stack(
    about
      ? row(h("p", null, about), link("Show all", { pool: pool.name }))
      : h(NewEntry, { pool, inArchive: archived }),
    whenLoaded(loaded, ({ total, topics }) =>
      stack(
        archived && total > 0 && !about && !topic && h(WholeArchive, { pool }),
        !about && h(Topics, { topics }),
        hasLeft &&
          quiet(
            "The entry of that link is no longer here. ",
            link("Find it in the history", { view: "history", pool: pool.name }),
          ),
        !total && nothing,
      ),
    ),
    h(EntryList, { pool: pool.name, archived: about ? undefined : archived, entries, linked }),
    loaded.data && h(Pages, loaded.data),
  );
}

/** The pool may have been renamed or deleted while the user was typing. @param {{ name: string }} props */
function Missing({ name }) {
  const [{ text }] = useNewFact(name);
  return stack(
    empty(`There is no pool named "${name}" in this profile. `, link("See all pools", {})),
    text && entryText(`Not added: ${text}`),
    h(EntryList, { pool: name, entries: [] }),
  );
}

/** @param {Pool} pool @param {string} part */
function partOf(pool, part) {
  if (part === "block") return h(ModelView, { pool });
  if (part === "tidy") return h(TidyView, { pool: pool.name });
  return h(Entries, { pool, archived: part === "archive" });
}

/** @param {{ name: string, knowsAllPools: boolean }} props A pool may be newer than the list that the page has. */
export function PoolView({ name, knowsAllPools }) {
  const pool = usePool(name);
  const { part = "loaded" } = usePlace();
  if (!pool) return knowsAllPools ? h(Missing, { name }) : h(Loading);
  const isProject = pool.kind === "project";
  const titles = {
    loaded: pool.error ? "Loaded" : `Loaded (${number(pool.entries)})`,
    archive: pool.error || pool.archive_error ? "Archive" : `Archive (${number(pool.archived)})`,
    tidy: "Tidy",
    block: "What does the model see here?",
  };
  return stack(
    row(
      h("h2", null, name),
      isolation(pool),
      !pool.error && h(Budget, { label: `Budget of ${name}`, chars: pool.chars, limit: pool.limit }),
      h("span", { className: "pools-grow" }),
      link("Its history", { view: "history", pool: name }),
    ),
    row(
      quiet(whereItLoads(pool)),
      !pool.bridges.length && quiet("Not bridged"),
      isProject && h(CheckButton, { pool: name }),
    ),
    ...pool.bridges.map((bridge) =>
      row(bridgeLine(bridge), h(SyncButton, { folder: bridge.repository, label: "Sync now" })),
    ),
    isProject && h(Offers, { pool: name }),
    isProject &&
      h(Tabs, { label: "Parts", titles, current: part, onChoose: (next) => goTo({ pool: name, part: next }) }),
    partOf(pool, isProject ? part : "loaded"),
  );
}
