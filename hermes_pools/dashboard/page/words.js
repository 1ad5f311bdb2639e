// Numbers, dates and names as the page words them.

/** @param {number} value */
export function number(value) {
  return value.toLocaleString("en-US");
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  const plural = noun.endsWith("y") ? `${noun.slice(0, -1)}ies` : `${noun}s`;
  return `${number(count)} ${count === 1 ? noun : plural}`;
}

/** @param {string} time */
export function moment(time) {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** @type {Record<string, string>} */
const SOURCES = {
  cli: "the command line",
  dashboard: "the dashboard",
  session: "/pools",
  tool: "Hermes",
  review: "Hermes' background review",
  bridge: "a repository",
  outside: "Hermes or an editor",
};

/** Who has made a change. Another agent goes by its own name. @param {string} source */
export function sourceName(source) {
  return Object.hasOwn(SOURCES, source) ? SOURCES[source] : source;
}
