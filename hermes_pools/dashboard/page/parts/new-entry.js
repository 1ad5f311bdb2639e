// The form that adds an entry to a pool.
import { h, useContext, useState } from "../sdk.js";
import { OverviewContext, useChange } from "../store.js";
import { Budget, sizeWith } from "./budget.js";
import { row, submit, Switch } from "./controls.js";
import { form, TextArea } from "./fields.js";
import { problem } from "./states.js";

/** @param {{ pool: Pool, inArchive: boolean }} props */
export function NewEntry({ pool, inArchive }) {
  const { when_full: whenFull } = useContext(OverviewContext);
  const { make, isBusy, error } = useChange();
  const [text, setText] = useState("");
  const [isPrivate, setPrivate] = useState(false);
  const [wantsArchive, setArchive] = useState(false);
  const archive = inArchive || wantsArchive;
  const chars = sizeWith(pool, text);

  async function add() {
    const isAdded = await make("add", { pool: pool.name, text, private: isPrivate, archive }, (outcome) => {
      if (!outcome.changes.length) return `${pool.name} has that entry already.`;
      return archive || outcome.overflowed ? `Added to the archive of ${pool.name}.` : `Added to ${pool.name}.`;
    });
    if (isAdded) setText((now) => (now === text ? "" : now));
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
    h(TextArea, { label: inArchive ? "A new fact for the archive" : "A new fact", value: text, onChange: setText }),
    row(
      submit("Add", { disabled: !text.trim(), "aria-busy": isBusy }),
      h(Switch, { label: "Private", checked: isPrivate, onChange: setPrivate }),
      pool.kind === "project" &&
        !inArchive &&
        h(Switch, { label: "In the archive", checked: archive, onChange: setArchive }),
      isCounted && h(Budget, { label: "Budget with this entry", chars, limit: pool.limit }),
      isCounted && chars > pool.limit && h("span", { className: "pools-warning" }, overflow),
    ),
    problem(error?.message),
  );
}
