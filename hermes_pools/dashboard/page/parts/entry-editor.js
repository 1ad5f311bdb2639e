// Changing one entry's text, its paths or its pool, in place.
import { h, useContext } from "../sdk.js";
import { OverviewContext, useChange, useRoute } from "../store.js";
import { Budget, sizeWith } from "./budget.js";
import { action, Choice, row, submit } from "./controls.js";
import { Edits } from "./edits.js";
import { form, TextArea } from "./fields.js";
import { problem } from "./states.js";

const PATHS_HELP =
  "One pattern a line, as in .gitignore, such as src/billing/ or *.sql. The entry is then archived, and comes back " +
  "when the agent touches such a file.";
const CHANGED = "This entry was changed elsewhere after you opened it, so nothing was saved. Your text is still here.";
const GONE = "This entry was moved or removed elsewhere, so nothing was saved. Your text is still here.";

/** @param {Draft} draft @returns {[string, object, (outcome: Outcome) => string]} */
function requestFor({ entry, field, value }) {
  const { pool, id, seen, text } = entry;
  if (field === "pool") {
    return [
      "move",
      { pool, text, to: value },
      (done) => `Moved to ${done.overflowed ? "the archive of " : ""}${value}.`,
    ];
  }
  const change =
    field === "text"
      ? { action: "replace", text: value }
      : { action: "paths", paths: value.split("\n").filter((line) => line.trim()) };
  return ["change", { pool, id, seen, ...change }, (done) => (done.changes.length ? "Saved." : "Nothing has changed.")];
}

/** @param {{ draft: Draft, autoFocus: boolean, onChange: (draft: Draft | null) => void }} props */
export function EntryEditor({ draft, autoFocus, onChange }) {
  const { pools } = useContext(OverviewContext);
  const { make, isBusy, error } = useChange();
  const { entry, field, value } = draft;
  /** @type {import("../store.js").Loaded<{ entry: Entry | null }>} */
  const { data } = useRoute("entry", { pool: entry.pool, id: entry.id });
  const now = data ? data.entry : entry; // The user began with `entry`, which may have changed or gone since.
  const pool = pools.find((each) => each.name === entry.pool);
  /** @param {string} typed */
  const type = (typed) => onChange({ ...draft, value: typed });
  /** @param {Parameters<typeof make>} request */
  const save = async (...request) => (await make(...request)) && onChange(null);

  function input() {
    if (field !== "pool") {
      return h(TextArea, { label: field === "text" ? "Text" : "Paths", value, onChange: type, autoFocus });
    }
    const others = pools.filter((each) => each.name !== entry.pool && !each.error);
    /** @type {[string, string][]} */
    const options = others.map((each) => [each.name, each.name]);
    return h(Choice, {
      label: "Move to",
      value,
      options: [["", "Choose a pool"], ...options],
      onChange: type,
      autoFocus,
    });
  }

  function refusal() {
    if (!error?.isOutOfDate) return problem(error?.message);
    if (now) {
      return problem(
        CHANGED,
        h(Edits, { edits: [{ before: entry.text, after: now.text }] }),
        action("Save mine anyway", () => save(...requestFor({ ...draft, entry: now }))),
      );
    }
    const addition = { pool: entry.pool, text: value, private: entry.private, archive: entry.archived };
    return field === "text"
      ? problem(
          GONE,
          action("Add it as a new entry", () => save("add", addition, () => `Added to ${entry.pool}.`)),
        )
      : problem(error.message);
  }

  /** @param {import("react").KeyboardEvent} event */
  const cancelOnEscape = (event) => event.key === "Escape" && !event.nativeEvent.isComposing && onChange(null);
  const budget = pool &&
    field === "text" &&
    !entry.archived && { chars: sizeWith(pool, value, now?.text), limit: pool.limit };
  return h(
    "div",
    { onKeyDown: cancelOnEscape },
    form(
      () => save(...requestFor(draft)),
      field !== "text" && h("p", { className: "pools-text", dir: "auto" }, entry.text),
      input(),
      field === "paths" && h("p", { className: "pools-quiet" }, PATHS_HELP),
      row(
        submit(field === "pool" ? "Move" : "Save", {
          disabled: field !== "paths" && !value.trim(),
          "aria-busy": isBusy,
        }),
        action("Cancel", () => onChange(null)),
        budget && h(Budget, { label: "Budget with this text", ...budget }),
      ),
      refusal(),
    ),
  );
}
