// Numbers, dates and names as the page words them.

const QUOTED_CHARS = 60;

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

/** The day in the browser's time zone. A date without a time is that day everywhere. @param {string} time */
export function day(time) {
  const date = new Date(time.length === 10 ? `${time}T00:00` : time);
  return Number.isNaN(date.getTime()) ? time : date.toLocaleDateString(undefined, { dateStyle: "medium" });
}

/** The start of an entry's text, in quotes. @param {string} text */
export function quoted(text) {
  const characters = [...text.trim().replace(/\s+/g, " ")];
  return `“${characters.slice(0, QUOTED_CHARS).join("")}${characters.length > QUOTED_CHARS ? "…" : ""}”`;
}

/** @param {{ pool: string, archived: boolean }} entry */
export function whereItIs({ pool, archived }) {
  return archived ? `the archive of ${pool}` : pool;
}

/** @type {Record<Audience, string>} */
export const AUDIENCES = { team: "the team", me: "me and my other agents", private: "Hermes on this machine only" };

/** A sentence about who gets a saved entry, unless that is the team. @param {Entry | null | undefined} entry */
export function whoGetsIt(entry) {
  if (!entry || entry.audience === "team") return "";
  return ` It is for ${AUDIENCES[entry.audience]}.`;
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
