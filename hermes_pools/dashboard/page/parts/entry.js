// One entry, with all that can be done to it.
import { placeOfEntry } from "../address.js";
import { h } from "../sdk.js";
import { useChange, usePool } from "../store.js";
import { day, quoted } from "../words.js";
import { Conflicts } from "./conflict.js";
import { action, badge, entryText, link, row } from "./controls.js";
import { factOf } from "./fields.js";
import { GoesTo } from "./pool-facts.js";

const DONE = {
  remove: "Removed from",
  archive: "Archived in",
  restore: "Restored in",
  private: "Made private in",
  public: "Given to the team in",
  confirm: "Confirmed in",
};
const PLAIN = { ghost: true, outlined: false };

/** @param {Entry["remarks"]} remarks */
export function remarkLines(remarks) {
  return remarks.map(({ kind, message }) =>
    h("p", { key: message, className: kind === "private" ? "pools-quiet" : "pools-warning" }, message),
  );
}

/** What taking an entry out of its pool does to others. @param {Pick<Entry, "published_in">} entry */
export function lossForTeam({ published_in: repositories }) {
  return repositories.length ? ` The next sync removes it for everyone who uses ${repositories.join(", ")}.` : "";
}

/** @param {Entry} entry @param {keyof typeof DONE} verb @returns {ChangeRequest} */
function requestTo(entry, verb) {
  const { pool, id, seen, text } = entry;
  return {
    route: "change",
    body: { pool, id, seen, action: verb },
    about: text,
    describe: () => `${DONE[verb]} ${pool}: ${quoted(text)}${verb === "remove" ? lossForTeam(entry) : ""}`,
  };
}

/** Its audience, topic, cues, date and paths. @param {Entry} entry */
export function keyLabels({ audience, topic, when, stop, until, paths }) {
  return [
    audience !== "team" && badge(audience === "me" ? "for me" : "private", "secondary"),
    topic && badge(`topic: ${topic}`),
    when.length > 0 && h("span", { className: "pools-quiet" }, `cues: ${when.join(" | ")}`),
    stop.length > 0 && h("span", { className: "pools-quiet" }, `stops: ${stop.join(" | ")}`),
    until && h("span", { className: "pools-quiet" }, `until ${day(until)}`),
    ...paths.map((path) => h("code", null, path)),
  ];
}

/**
 * `correction` is what `check` has found in git's history, if it can mend the entry.
 * @param {{ entry: Entry, namesPool: boolean, correction?: string, onOpen: (draft: Draft) => void }} props
 */
export function EntryRow({ entry, namesPool, correction, onOpen }) {
  const { make } = useChange();
  const { pool, id, seen, text, archived } = entry;
  const isInProject = usePool(pool)?.kind === "project";
  /** @param {string} label @param {keyof typeof DONE} verb */
  const changing = (label, verb) => action(label, () => make(requestTo(entry, verb)), PLAIN);
  /** @param {string} label @param {Draft["field"]} field */
  const opening = (label, field) => {
    const draft = { entry, field, fact: factOf(entry), paths: entry.paths.join("\n"), target: "" };
    return action(label, () => onOpen(draft), { ...PLAIN, "data-opens": field });
  };
  const describe = () => `Corrected in ${pool}: ${quoted(text)}`;
  const correct = () => make({ route: "correct", body: { pool, id, seen }, about: text, describe });
  const remarks = entry.remarks.map((remark) =>
    correction && remark.kind === "stale" ? { ...remark, message: `Out of date: ${correction}.` } : remark,
  );

  return h(
    "div",
    { className: "pools-stack pools-tight" },
    entryText(text),
    remarkLines(remarks.filter(({ kind }) => kind !== "conflict")),
    remarks.some(({ kind }) => kind === "conflict") && h(Conflicts, { pool, entry: id }),
    row(
      namesPool && link(pool, placeOfEntry(entry)),
      archived && namesPool && badge("archived"),
      ...keyLabels(entry),
      h(GoesTo, { entry }),
      h("span", { className: "pools-quiet pools-grow" }, day(entry.updated)),
      h(
        "span",
        { className: "pools-actions" },
        correction && action("Correct it", correct, PLAIN),
        remarks.some(({ kind }) => kind === "stale") && changing("Still true", "confirm"),
        opening("Edit", "fact"),
        isInProject && (archived ? changing("Restore", "restore") : changing("Archive", "archive")),
        isInProject && opening("Paths", "paths"),
        opening("Move", "target"),
        entry.audience === "team" ? changing("Make private", "private") : changing("Give to the team", "public"),
        changing("Remove", "remove"),
      ),
    ),
  );
}
