// How full a pool is, or would be.
import { h } from "../sdk.js";
import { number } from "../words.js";

const DELIMITER_CHARS = 3;

/** Characters as Python counts them: an emoji is one. @param {string} text */
function length(text) {
  return [...text.trim()].length;
}

/** The pool's size if `text` took the place of `old`, or were added. @param {Pool} pool @param {string} text @param {string} [old] */
export function sizeWith(pool, text, old) {
  if (old !== undefined) return pool.chars - length(old) + length(text);
  return pool.chars + (length(text) && length(text) + (pool.entries ? DELIMITER_CHARS : 0));
}

/** @param {{ label: string, shifts: Shift[] }} props */
export function Shifts({ label, shifts }) {
  const rows = shifts.map(({ name, limit, before, after }) =>
    h(
      "li",
      { key: name, className: "pools-shift" },
      h("strong", null, name),
      h(Budget, { label: `${name} before`, chars: before, limit }),
      h("span", { "aria-hidden": true }, "→"),
      h(Budget, { label: `${name} after`, chars: after, limit }),
    ),
  );
  return h("ul", { className: "pools-stack pools-tight", "aria-label": label }, rows);
}

/** @param {{ label: string, chars: number, limit: number }} props */
export function Budget({ label, chars, limit }) {
  const share = Math.floor((chars / limit) * 100);
  const figures = `${number(chars)}/${number(limit)}`;
  const meter = {
    role: "meter",
    "aria-label": label,
    "aria-valuemin": 0,
    "aria-valuemax": limit,
    "aria-valuenow": chars,
    "aria-valuetext": `${figures} characters`,
    "data-level": chars > limit ? "over" : chars * 10 > limit * 9 ? "high" : "fine",
  };
  return h(
    "span",
    { className: "pools-budget", ...meter },
    h("span", { className: "pools-bar" }, h("span", { style: { width: `${Math.min(100, share)}%` } })),
    h("span", null, `${share}% · ${figures}`),
  );
}
