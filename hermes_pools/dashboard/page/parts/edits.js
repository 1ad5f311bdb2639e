// Entries before and after a change.
import { h } from "../sdk.js";

/** @type {Record<string, string>} */
const MARKS = {
  private: "Made private",
  "for me": "Kept for me",
  "not private": "Made public",
  confirmed: "Confirmed",
};

/** @param {"del" | "ins" | "span"} tag @param {string} label @param {string} text */
function side(tag, label, text) {
  return h(
    "div",
    { className: `pools-side pools-${tag}` },
    h("span", { className: "pools-quiet" }, label),
    h(tag, { className: "pools-text", dir: "auto" }, text),
  );
}

/** @param {{ edits: Edit[], namesPools?: boolean }} props */
export function Edits({ edits, namesPools }) {
  return edits.map(({ pool, before, after, archived, mark, is_private: isPrivate }, index) => {
    const where = [namesPools && pool, archived && "archive", isPrivate && !mark && "private"]
      .filter(Boolean)
      .join(" ");
    /** @param {string} word */
    const label = (word) => (where ? `${word} (${where})` : word);
    if (before === after)
      return h("div", { key: index }, side("span", label(MARKS[mark ?? ""] ?? "Same text"), after ?? ""));
    return h(
      "div",
      { key: index },
      before !== null && side("del", label(after === null ? "Removed" : "Before"), before),
      after !== null && side("ins", label(before === null ? "Added" : "After"), after),
    );
  });
}
