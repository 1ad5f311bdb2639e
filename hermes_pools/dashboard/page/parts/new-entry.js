// The form that adds an entry to a pool, and the entries that the new one may repeat.
import { placeOfEntry, useSettled } from "../address.js";
import { useKept } from "../kept.js";
import { h, useContext, useRef } from "../sdk.js";
import { OverviewContext, useChange, useFetched } from "../store.js";
import { AUDIENCES, quoted, whereItIs, whoGetsIt } from "../words.js";
import { Budget, sizeWith } from "./budget.js";
import { action, entryText, link, quiet, row, submit, Switch, warning } from "./controls.js";
import { lossForTeam } from "./entry.js";
import {
  audienceChange,
  AudienceChoice,
  backToTyping,
  changedKeys,
  form,
  narrower,
  RecallFields,
  TextArea,
} from "./fields.js";
import { Refused } from "./states.js";

/** @type {Fact & { wantsArchive: boolean }} Without an audience, the fact gets the pool's default. */
const BLANK = { text: "", topic: "", when: "", until: "", audience: undefined, wantsArchive: false };

/** @param {string} pool */
export function useNewFact(pool) {
  return useKept(`new fact for ${pool}`, BLANK);
}

/**
 * `shown` is the audience in the form, and `audienceFor` gives that of an entry's replacement.
 * @param {{ pool: string, text: string, shown: Audience, audienceFor: (entry: Entry) => Audience,
 *   onReplace: (entry: Entry) => void }} props
 */
function Similar({ pool, text, shown, audienceFor, onReplace }) {
  const settled = useSettled(text);
  /** @type {import("../store.js").Loaded<{ entries: Entry[] }>} */
  const { data } = useFetched(pool, (api) => api.post("similar", { pool, text: settled }), settled);
  if (!data?.entries.length) return null;
  const items = data.entries.map((entry) =>
    h(
      "li",
      { key: entry.id, className: "pools-row" },
      entryText(entry.text),
      link(`In ${whereItIs(entry)}`, placeOfEntry(entry)),
      audienceFor(entry) !== shown && quiet(`It is for ${AUDIENCES[entry.audience]}, and so is its replacement.`),
      action("Replace this one", () => onReplace(entry)),
    ),
  );
  return h(
    "section",
    { className: "pools-warning pools-stack pools-tight", "aria-label": "Similar facts" },
    quiet("The new fact may repeat or reverse one of these."),
    h("ul", { className: "pools-stack pools-tight" }, items),
  );
}

/** @param {string} text @param {string} pool @param {Outcome} outcome */
function describeAddition(text, pool, { repeated, changes, entry }) {
  if (repeated) return `${quoted(text)} was in ${pool} already, and ${repeated}.${whoGetsIt(entry)}`;
  if (!changes.length) return `${pool} has ${quoted(text)} already.${whoGetsIt(entry)}`;
  return `Added to ${entry ? whereItIs(entry) : pool}: ${quoted(text)}${whoGetsIt(entry)}`;
}

/** @param {{ pool: Pool, inArchive: boolean }} props */
export function NewEntry({ pool, inArchive }) {
  const { when_full: whenFull } = useContext(OverviewContext);
  const { make, isBusy, refusal, forgetRefusal } = useChange({ isForm: true });
  const [fact, update] = useNewFact(pool.name);
  const fields = useRef(/** @type {HTMLFormElement | null} */ (null));
  /** @param {Partial<typeof BLANK>} changes */
  function set(changes) {
    forgetRefusal();
    update((old) => ({ ...old, ...changes }));
  }
  const { text } = fact;
  const body = { pool: pool.name, text, ...changedKeys(BLANK, fact) };
  const shown = fact.audience ?? pool.audience;
  /** Only a choice of the user's widens the audience of the entry that is replaced. @param {Entry} entry */
  const audienceFor = (entry) => fact.audience ?? narrower(shown, entry.audience);
  const isProject = pool.kind === "project";
  const wantsArchive = inArchive || fact.wantsArchive;
  const chars = sizeWith(pool, text);

  /** @param {ChangeRequest} request */
  async function save(request) {
    fields.current?.querySelector("textarea")?.focus(); // The button is about to be disabled.
    // What was typed meanwhile stays, with its audience: it may be more of the same private fact.
    if (await make(request)) update((now) => (JSON.stringify(now) === JSON.stringify(fact) ? BLANK : now));
  }
  /** @param {boolean} archive */
  function add(archive) {
    /** @param {Outcome} outcome */
    const describe = (outcome) => describeAddition(text, pool.name, outcome);
    return save({ route: "add", body: { ...body, archive, audience: fact.audience, shown }, describe });
  }
  /** @param {Entry} entry */
  function replace(entry) {
    const { id, seen, archived } = entry;
    /** @param {Outcome} outcome */
    const describe = ({ entry: saved }) =>
      `Replaced in ${pool.name}: ${quoted(entry.text)}${whoGetsIt(saved)}${saved?.audience === "team" ? "" : lossForTeam(entry)}`;
    const archive = wantsArchive && !archived;
    const audience = audienceChange(entry, audienceFor(entry));
    return save({ route: "change", body: { ...body, ...audience, id, seen, archive, action: "replace" }, describe });
  }

  let overflow = "It does not fit. Shorten it, or remove an entry.";
  if (isProject) overflow = `It does not fit${whenFull === "archive" ? ", so it goes to the archive" : ""}.`;
  const isCounted = text.trim() !== "" && !wantsArchive;
  /** @type {Step[]} */
  const archiving = refusal?.too_big && isProject ? [["Add it to the archive", () => add(true)]] : [];
  const hasKeys = Boolean(fact.topic || fact.when || fact.until);
  return form(
    fields,
    () => add(wantsArchive),
    h(TextArea, {
      label: inArchive ? "A new fact for the archive" : "A new fact",
      value: text,
      onChange: (typed) => set({ text: typed }),
    }),
    row(
      submit("Add", { disabled: !text.trim(), "aria-busy": isBusy }),
      h(AudienceChoice, { value: shown, onChange: (audience) => set({ audience }) }),
      isProject &&
        !inArchive &&
        h(Switch, { label: "In the archive", checked: wantsArchive, onChange: (on) => set({ wantsArchive: on }) }),
      isCounted && h(Budget, { label: "Budget with this entry", chars, limit: pool.limit }),
      isCounted && chars > pool.limit && warning(overflow),
    ),
    isProject && (text || hasKeys) && h(RecallFields, { fact, onChange: set }),
    refusal && h(Refused, { refusal, steps: [...archiving, backToTyping(fields.current)] }),
    text.trim() && h(Similar, { pool: pool.name, text, shown, audienceFor, onReplace: replace }),
  );
}
