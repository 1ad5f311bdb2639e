// The form that adds an entry to a pool.
import { useKept } from "../kept.js";
import { h, useContext } from "../sdk.js";
import { OverviewContext, useChange } from "../store.js";
import { Budget, sizeWith } from "./budget.js";
import { row, submit, Switch } from "./controls.js";
import { form, TextArea } from "./fields.js";
import { problem } from "./states.js";

/** @param {string} pool */
export function useNewFact(pool) {
  return useKept(`new fact for ${pool}`, { text: "", isPrivate: false, wantsArchive: false });
}

/** @param {{ pool: Pool, inArchive: boolean }} props */
export function NewEntry({ pool, inArchive }) {
  const { when_full: whenFull } = useContext(OverviewContext);
  const { make, isBusy, error } = useChange();
  const [{ text, isPrivate, wantsArchive }, update] = useNewFact(pool.name);
  /** @param {string} field @returns {(value: string | boolean) => void} */
  const set = (field) => (value) => update((fact) => ({ ...fact, [field]: value }));
  const archive = inArchive || wantsArchive;
  const chars = sizeWith(pool, text);

  /** @param {Element} fields */
  async function add(fields) {
    fields.querySelector("textarea")?.focus(); // The button is about to be disabled, and the next fact goes here.
    const isAdded = await make("add", { pool: pool.name, text, private: isPrivate, archive }, (outcome) => {
      if (outcome.repeated) return `That entry was there already, and ${outcome.repeated}.`;
      if (!outcome.changes.length) return `${pool.name} has that entry already.`;
      return archive || outcome.overflowed ? `Added to the archive of ${pool.name}.` : `Added to ${pool.name}.`;
    });
    if (isAdded) update((now) => (now.text === text ? { ...now, text: "" } : now));
  }

  let overflow = "It does not fit. Shorten it, or remove an entry.";
  if (pool.kind === "project") {
    overflow =
      whenFull === "archive"
        ? "It does not fit, so it goes to the archive."
        : "It does not fit. Shorten it, or archive it.";
  }
  const isCounted = text.trim() !== "" && !archive;
  return form(
    add,
    h(TextArea, { label: inArchive ? "A new fact for the archive" : "A new fact", value: text, onChange: set("text") }),
    row(
      submit("Add", { disabled: !text.trim(), "aria-busy": isBusy }),
      h(Switch, { label: "Private", checked: isPrivate, onChange: set("isPrivate") }),
      pool.kind === "project" &&
        !inArchive &&
        h(Switch, { label: "In the archive", checked: archive, onChange: set("wantsArchive") }),
      isCounted && h(Budget, { label: "Budget with this entry", chars, limit: pool.limit }),
      isCounted && chars > pool.limit && h("span", { className: "pools-warning" }, overflow),
    ),
    problem(error?.message),
  );
}
