// A conflict with its two sides, and the buttons that decide it.
import { h } from "../sdk.js";
import { useChange, useRoute } from "../store.js";
import { quoted } from "../words.js";
import { action, quiet, row, stack, warning } from "./controls.js";
import { Version } from "./edits.js";
import { whenLoaded } from "./states.js";

const SIDES = ["Mine", "Theirs"];

/** @param {(Side | null)[]} kept */
function describeOutcome(kept) {
  const texts = kept.flatMap((side) => (side ? quoted(side.runs.map(([text]) => text).join("")) : []));
  const outcome = texts.length ? `Kept: ${texts.join(" and ")}` : "Kept the removal.";
  return `${outcome} The next sync tells the others.`;
}

/** If one side has removed the entry, there are not two texts to keep. @param {{ conflict: Conflict }} props */
export function ConflictChoice({ conflict: { id, cause, sides, authors } }) {
  const { make } = useChange();
  const [mine, theirs] = sides;
  /** @param {string} label @param {string} keep @param {(Side | null)[]} kept */
  const keeping = (label, keep, kept) =>
    action(label, () => make({ route: "resolve", body: { id, keep }, describe: () => describeOutcome(kept) }));
  const versions = sides.map((side, index) => {
    if (!side) return quiet(`${SIDES[index]}: removed`);
    return h(Version, { tag: "span", label: `${SIDES[index]}, by ${authors[index]}`, side, other: sides[1 - index] });
  });
  return h(
    "div",
    { className: "pools-stack pools-tight", role: "group", "aria-label": "Conflict" },
    warning(`In conflict: it was ${cause}.`),
    h("div", { className: "pools-pair" }, ...versions),
    row(
      keeping("Keep mine", "mine", [mine]),
      keeping("Take theirs", "theirs", [theirs]),
      mine && theirs && keeping("Keep both", "both", sides),
    ),
  );
}

/** A pool's open conflicts, or those of the entry with this id. @param {{ pool: string, entry?: string }} props */
export function Conflicts({ pool, entry = "" }) {
  /** @type {import("../store.js").Loaded<{ conflicts: Conflict[] }>} */
  const loaded = useRoute("conflicts", { pool, entry });
  return whenLoaded(loaded, ({ conflicts }) =>
    stack(conflicts.map((conflict) => h(ConflictChoice, { key: conflict.id, conflict }))),
  );
}
