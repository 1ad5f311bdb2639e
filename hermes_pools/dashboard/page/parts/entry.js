// One entry, with all that can be done to it.
import { linkTo } from "../address.js";
import { h, useContext } from "../sdk.js";
import { OverviewContext, useChange } from "../store.js";
import { action, badge, row } from "./controls.js";
import { problem } from "./states.js";

const DONE = {
  remove: "Removed.",
  archive: "Archived.",
  restore: "Restored. It now loads in every session of this project.",
  private: "It is private now. No bridge and no other agent gets it.",
  public: "It is no longer private.",
  confirm: "Confirmed.",
};

/** @param {{ entry: Entry, namesPool: boolean, onOpen: (draft: Draft) => void }} props */
export function EntryRow({ entry, namesPool, onOpen }) {
  const { pools } = useContext(OverviewContext);
  const { make, error } = useChange();
  const { pool, id, seen, archived } = entry;
  const isInProject = pools.some((each) => each.name === pool && each.kind === "project");
  /** @param {string} label @param {keyof typeof DONE} verb */
  const changing = (label, verb) =>
    action(label, () => make("change", { pool, id, seen, action: verb }, () => DONE[verb]), {
      ghost: true,
      outlined: false,
    });
  /** @param {string} label @param {Draft["field"]} field @param {string} value */
  const opening = (label, field, value) =>
    action(label, () => onOpen({ entry, field, value }), { ghost: true, outlined: false, "data-opens": field });

  return h(
    "div",
    { className: "pools-stack pools-tight" },
    h("p", { className: "pools-text", dir: "auto" }, entry.text),
    entry.remarks.map(({ kind, message }) =>
      h("p", { key: message, className: kind === "private" ? "pools-quiet" : "pools-warning" }, message),
    ),
    row(
      namesPool && h("a", { href: linkTo({ pool, part: archived ? "archive" : "loaded" }) }, pool),
      namesPool && archived && badge("archived"),
      entry.private && badge("private", "secondary"),
      entry.paths.map((path) => h("code", { key: path }, path)),
      h("span", { className: "pools-quiet pools-grow" }, entry.updated.slice(0, 10)),
      h(
        "span",
        { className: "pools-actions" },
        entry.remarks.some(({ kind }) => kind === "stale") && changing("Still true", "confirm"),
        opening("Edit", "text", entry.text),
        isInProject && (archived ? changing("Restore", "restore") : changing("Archive", "archive")),
        isInProject && opening("Paths", "paths", entry.paths.join("\n")),
        opening("Move", "pool", ""),
        entry.private ? changing("Make public", "public") : changing("Make private", "private"),
        changing("Remove", "remove"),
      ),
    ),
    problem(error?.message),
  );
}
