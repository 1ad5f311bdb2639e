// Where a pool belongs and where it is published, and choosing one.
import { h, useContext } from "../sdk.js";
import { OverviewContext } from "../store.js";
import { moment } from "../words.js";
import { badge, Choice, named } from "./controls.js";

const ISOLATED = "Its facts reach no session of another project, and no hub unless you name it.";

/** @param {Pool} pool */
export function whereItLoads(pool) {
  if (pool.kind === "project") return pool.folders.join(", ") || "No folder";
  return pool.kind === "global" ? "Every session (MEMORY.md)" : "Every session (USER.md)";
}

/** @param {Pool} pool */
export function isolation(pool) {
  return pool.isolated && h("span", { title: ISOLATED }, badge("isolated", "secondary"));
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

/** @param {{ label: string, value: string, only?: (pool: Pool) => boolean, onChange: (pool: string) => void }} props */
export function PoolChoice({ only = () => true, ...choice }) {
  const names = useContext(OverviewContext)
    .pools.filter(only)
    .map((pool) => pool.name);
  const withChosen = new Set([...names, choice.value].filter(Boolean)); // The history also knows deleted pools.
  return h(Choice, { ...choice, options: named([...withChosen], "every pool") });
}
