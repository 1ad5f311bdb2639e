// Two versions of an entry, with what differs marked.
import { h } from "../sdk.js";
import { AUDIENCES } from "../words.js";

/** @type {Map<string | null | undefined, string>} */
const MARKS = new Map([
  ["private", "Made private"],
  ["for me", "Kept for me"],
  ["for the team", "Given to the team"],
  ["follows its source", "Follows its source"],
  ["no repeat", "Kept as no repeat"],
]);

const KEY_NAMES = new Map([
  ["when", "cues"],
  ["stop", "stops"],
]);

/** A line for each key, such as "topic: deploying". @param {Side} side */
function keyLines({ keys, audience }) {
  const lines = Object.entries(keys).map(([key, value]) => {
    const values = [value].flat().map((each) => (typeof each === "string" ? each : JSON.stringify(each)));
    return `${KEY_NAMES.get(key) ?? key}: ${values.join(" | ")}`;
  });
  return audience && audience !== "team" ? [...lines, `for ${AUDIENCES[audience]}`] : lines;
}

/** @param {string} text @param {boolean} isChanged @param {number} key */
function marked(text, isChanged, key) {
  return h(isChanged ? "mark" : "span", { key }, text);
}

/** @param {{ tag: "del" | "ins" | "span", label: string, side: Side, other?: Side | null }} props */
export function Version({ tag, label, side, other }) {
  const theirs = other && keyLines(other);
  return h(
    "div",
    { className: `pools-side pools-${tag}` },
    h("span", { className: "pools-quiet" }, label),
    h(
      "div",
      null,
      h(
        tag,
        { className: "pools-text", dir: "auto" },
        side.runs.map(([text, isChanged], index) => marked(text, isChanged, index)),
      ),
      h(
        "div",
        { className: "pools-row pools-quiet" },
        keyLines(side).map((line, index) => marked(line, Boolean(theirs && !theirs.includes(line)), index)),
      ),
    ),
  );
}

/** @param {{ edits: Edit[], namesPools?: boolean }} props */
export function Edits({ edits, namesPools }) {
  return edits.map(({ pool, sides: [before, after], archived, mark }, key) => {
    const where = [namesPools && pool, archived && "archive"].filter(Boolean).join(" ");
    /** @param {string} word */
    const label = (word) => (where ? `${word} (${where})` : word);
    if (after && (mark || JSON.stringify(before) === JSON.stringify(after))) {
      return h(Version, { key, tag: "span", label: label(MARKS.get(mark) ?? "Confirmed"), side: after });
    }
    return h(
      "div",
      { key },
      before && h(Version, { tag: "del", label: label(after ? "Before" : "Removed"), side: before, other: after }),
      after && h(Version, { tag: "ins", label: label(before ? "After" : "Added"), side: after, other: before }),
    );
  });
}
