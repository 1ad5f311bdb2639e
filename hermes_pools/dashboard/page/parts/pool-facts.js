// Where a pool belongs and where it is published, and choosing one.
import { h, useContext } from "../sdk.js";
import { OverviewContext, usePool } from "../store.js";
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

/** @param {Bridge} bridge */
export function bridgeLine({ repository, personal, synced, error }) {
  const state = error ? "the last sync failed" : synced ? `synced ${moment(synced)}` : "not synced yet";
  return h(
    "div",
    { key: repository, className: error ? "pools-warning" : "pools-quiet", title: error },
    `${personal ? "Personal bridge" : "Bridge"} in ${repository}: ${state}`,
  );
}

/** Which of its pool's bridges get the entry. @param {{ entry: Entry }} props */
export function GoesTo({ entry }) {
  const bridges = usePool(entry.pool)?.bridges ?? [];
  if (!bridges.length) return null;
  const places = bridges
    .filter(({ repository }) => entry.goes_to.includes(repository))
    .map(({ repository, personal }) => (personal ? `${repository} (personal)` : repository));
  return h("span", { className: "pools-quiet" }, `goes to ${places.join(", ") || "no bridge"}`);
}

/** @param {{ label: string, value: string, only?: (pool: Pool) => boolean, onChange: (pool: string) => void }} props */
export function PoolChoice({ only = () => true, ...choice }) {
  const names = useContext(OverviewContext)
    .pools.filter(only)
    .map((pool) => pool.name);
  const withChosen = new Set([...names, choice.value].filter(Boolean)); // The history also knows deleted pools.
  return h(Choice, { ...choice, options: named([...withChosen], "every pool") });
}
