// The form that adds an entry to a pool, and the entries that the new one may repeat.
import { placeOfEntry, usePlace, useSettled } from "../address.js";
import { useKept } from "../kept.js";
import { h, useContext, useRef, useState } from "../sdk.js";
import { OverviewContext, useChange, useFetched } from "../store.js";
import { AUDIENCES, quoted, whereItIs, whoGetsIt } from "../words.js";
import { Budget, sizeWith } from "./budget.js";
import { action, entryText, link, quiet, row, submit, Switch, warning } from "./controls.js";
import { keyLabels, lossForTeam } from "./entry.js";
import {
  AudienceChoice,
  backToTyping,
  changedKeys,
  form,
  narrower,
  RecallFields,
  replacementOf,
  TextArea,
} from "./fields.js";
import { Refused } from "./states.js";

/** @type {Partial<Fact> & { wantsArchive?: boolean }} Only what the user has typed or chosen is kept. */
const UNTOUCHED = {};
const BLANK = { text: "", topic: "", when: "", stop: "", until: "" };

/** @param {string} pool */
export function useNewFact(pool) {
  return useKept(`new fact for ${pool}`, UNTOUCHED);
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
      ...keyLabels(entry),
      audienceFor(entry) !== shown && quiet(`It is for ${AUDIENCES[entry.audience]}, and so is its replacement.`),
      action("Replace this one", () => onReplace(entry)),
    ),
  );
  return h(
    "section",
    { className: "pools-warning pools-stack pools-tight", "aria-label": "Similar facts" },
    quiet("The new fact may repeat or reverse one of these. Replacing one saves only what the form shows."),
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
  const [typed, update] = useNewFact(pool.name);
  const { topic: listed = "" } = usePlace();
  const fact = { ...BLANK, topic: listed === "none" ? "" : listed, ...typed };
  const [toReplace, setToReplace] = useState(/** @type {Entry | null} */ (null)); // By the last request.
  const fields = useRef(/** @type {HTMLFormElement | null} */ (null));
  /** @param {typeof UNTOUCHED} changes */
  function set(changes) {
    forgetRefusal();
    update((old) => ({ ...old, ...changes }));
  }
  const { text } = fact;
  const shown = fact.audience ?? pool.audience;
  /** Only a choice of the user's widens the audience of the entry that is replaced. @param {Entry} entry */
  const audienceFor = (entry) => fact.audience ?? narrower(shown, entry.audience);
  const isProject = pool.kind === "project";
  const wantsArchive = inArchive || Boolean(fact.wantsArchive);
  const chars = sizeWith(pool, text);

  /** @param {ChangeRequest} request */
  async function save(request) {
    fields.current?.querySelector("textarea")?.focus(); // The button is about to be disabled.
    // What was typed meanwhile stays, with its audience: it may be more of the same private fact.
    if (await make(request)) update((now) => (JSON.stringify(now) === JSON.stringify(typed) ? UNTOUCHED : now));
  }
  /** @param {boolean} archive */
  function add(archive) {
    /** @param {Outcome} outcome */
    const describe = (outcome) => describeAddition(text, pool.name, outcome);
    const body = { pool: pool.name, text, ...changedKeys(BLANK, fact), archive, audience: fact.audience, shown };
    setToReplace(null);
    return save({ route: "add", body, describe });
  }
  /** @param {Entry} entry */
  function replace(entry, archived = wantsArchive) {
    /** @param {Outcome} outcome */
    const describe = ({ entry: saved }) =>
      `Replaced in ${whereItIs(saved ?? entry)}: ${quoted(entry.text)}${whoGetsIt(saved)}${saved?.audience === "team" ? "" : lossForTeam(entry)}`;
    const body = replacementOf(entry, fact, { archived, paths: [], audience: audienceFor(entry) });
    setToReplace(entry);
    return save({ route: "change", body, describe });
  }

  let overflow = "It does not fit. Shorten it, or remove an entry.";
  if (isProject) overflow = `It does not fit${whenFull === "archive" ? ", so it goes to the archive" : ""}.`;
  const isCounted = text.trim() !== "" && !wantsArchive;
  /** @type {Step} */
  const archiving = toReplace
    ? ["Replace it in the archive", () => replace(toReplace, true)]
    : ["Add it to the archive", () => add(true)];
  const steps = refusal?.too_big && isProject ? [archiving] : [];
  const hasKeys = Boolean(typed.topic || fact.when || fact.stop || fact.until);
  return form(
    fields,
    () => add(wantsArchive),
    h(TextArea, {
      label: inArchive ? "A new fact for the archive" : "A new fact",
      value: text,
      onChange: (value) => set({ text: value }),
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
    refusal && h(Refused, { refusal, steps: [...steps, backToTyping(fields.current)] }),
    text.trim() && h(Similar, { pool: pool.name, text, shown, audienceFor, onReplace: replace }),
  );
}
