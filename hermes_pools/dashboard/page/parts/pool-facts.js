// Where a pool belongs, and where it is published.
import { h } from "../sdk.js";
import { moment } from "../words.js";

/** @param {Pool} pool */
export function whereItLoads(pool) {
  if (pool.kind === "project") return pool.folders.join(", ") || "No folder";
  return pool.kind === "global" ? "Every session (MEMORY.md)" : "Every session (USER.md)";
}

/** @param {{ pool: Pool }} props */
export function Bridges({ pool }) {
  if (!pool.bridges.length) return h("span", { className: "pools-quiet" }, "Not bridged");
  return pool.bridges.map(({ repository, synced, error }) => {
    const state = error ? "the last sync failed" : synced ? `synced ${moment(synced)}` : "not synced yet";
    return h(
      "div",
      { key: repository, className: error ? "pools-warning" : "pools-quiet", title: error },
      `Bridge in ${repository}: ${state}`,
    );
  });
}
