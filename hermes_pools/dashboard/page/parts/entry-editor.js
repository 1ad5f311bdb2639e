// Changing one entry in place: what it says, its paths, or its pool.
import { h, useContext, useRef } from "../sdk.js";
import { ConnectionContext, OverviewContext, useChange, usePool, useRoute } from "../store.js";
import { quoted, whereItIs, whoGetsIt } from "../words.js";
import { Budget, sizeWith } from "./budget.js";
import { action, Choice, entryText, named, quiet, row, stack, submit, warning } from "./controls.js";
import { keyLabels, lossForTeam } from "./entry.js";
import {
  additionLike,
  audienceChange,
  AudienceChoice,
  backToTyping,
  changedKeys,
  factOf,
  form,
  linesOf,
  narrower,
  RecallFields,
  TextArea,
} from "./fields.js";
import { publishingWarning, usePublishing } from "./publishing.js";
import { Refused } from "./states.js";

const PATHS_HELP =
  "One pattern a line, as in .gitignore, such as src/billing/ or *.sql. The entry is then archived, and comes back " +
  "when the agent touches such a file.";
const CHANGED = "This entry was changed elsewhere after you opened it, so nothing was saved. It now says:";
const GONE = "This entry was moved or removed elsewhere, so nothing was saved. Your text is still here.";

/**
 * The draft with the audience to show and to save. Unless the user has chosen one, it is never wider than the entry's
 * was when it was opened, or is now.
 * @param {Draft} draft @param {Entry | null} now @returns {Draft}
 */
function withAudienceToShow(draft, now) {
  const { entry, fact } = draft;
  const typed = fact.audience ?? entry.audience;
  const audience = draft.choseAudience ? typed : narrower(typed, (now ?? entry).audience);
  return { ...draft, fact: { ...factOf(entry), ...fact, audience } };
}

/**
 * Asks for what the form shows, on the entry as it was opened or as it is now.
 * @param {Draft} draft @param {Entry} onto @returns {ChangeRequest}
 */
function requestFor(draft, onto = draft.entry, archive = false) {
  const { entry, field, fact, paths, target } = draft;
  const { pool, id, seen, text } = onto;
  if (field === "target") {
    /** @param {Outcome} done */
    const describe = (done) => `Moved to ${done.entry ? whereItIs(done.entry) : target}: ${quoted(text)}`;
    return { route: "move", body: { pool, text, seen, to: target }, describe };
  }
  const change =
    field === "paths"
      ? { action: "paths", paths: linesOf(paths) }
      : {
          action: fact.text === text ? "audience" : "replace",
          text: fact.text,
          ...changedKeys(factOf(onto), fact),
          ...audienceChange(onto, fact.audience ?? entry.audience),
        };
  return {
    route: "change",
    body: { pool, id, seen, archive, ...change },
    describe: ({ changes, entry: saved }) =>
      changes.length && saved
        ? `Saved in ${whereItIs(saved)}: ${quoted(saved.text)}${whoGetsIt(saved)}`
        : "Nothing has changed.",
  };
}

/** @param {{ draft: Draft, autoFocus: boolean, onChange: (changes: Partial<Draft>) => void }} props */
function Fields({ draft: { entry, field, fact, paths, target }, autoFocus, onChange }) {
  const { pools } = useContext(OverviewContext);
  const isInProject = usePool(entry.pool)?.kind === "project";
  if (field === "paths") {
    const area = { label: "Paths", value: paths, autoFocus };
    return stack(
      entryText(entry.text),
      h(TextArea, { ...area, onChange: (typed) => onChange({ paths: typed }) }),
      quiet(PATHS_HELP),
    );
  }
  if (field === "target") {
    const others = pools.filter((each) => each.name !== entry.pool && !each.error);
    const options = named(
      others.map((each) => each.name),
      "Choose a pool",
    );
    return stack(
      entryText(entry.text),
      h(Choice, { label: "Move to", value: target, options, autoFocus, onChange: (to) => onChange({ target: to }) }),
      entry.published_in.length > 0 && warning(`It leaves ${entry.pool}.`, lossForTeam(entry)),
    );
  }
  /** @param {Partial<Fact>} changes */
  const set = (changes) => onChange({ fact: { ...fact, ...changes } });
  const isStillExpired = entry.expired && fact.text === entry.text && fact.until === entry.until;
  /** A new text is current, so the form drops a passed date where the user can see it. @param {string} text */
  const type = (text) => set(isStillExpired ? { text, until: "" } : { text });
  /** @param {Audience} audience */
  const choose = (audience) => onChange({ fact: { ...fact, audience }, choseAudience: true });
  const leavesTeam = entry.audience === "team" && fact.audience !== "team" && entry.published_in.length > 0;
  return stack(
    h(TextArea, { label: "Text", value: fact.text, autoFocus, onChange: type }),
    isInProject && h(RecallFields, { fact, onChange: set }),
    h(AudienceChoice, { value: fact.audience ?? entry.audience, onChange: choose }),
    leavesTeam && warning("The team has this fact.", lossForTeam(entry)),
  );
}

/** @param {Draft} draft */
function hasTyping({ entry, fact, paths }) {
  return JSON.stringify(fact) !== JSON.stringify(factOf(entry)) || paths !== entry.paths.join("\n");
}

/**
 * @param {{ draft: Draft, autoFocus: boolean, update: (change: (draft: Draft) => Draft | null) => void,
 *   onOpen: (draft: Draft) => void }} props
 */
export function EntryEditor({ draft: kept, autoFocus, update, onOpen }) {
  const { announce } = useContext(ConnectionContext);
  const { make, isBusy, refusal, forgetRefusal } = useChange({ isForm: true });
  const fields = useRef(/** @type {HTMLFormElement | null} */ (null));
  const { entry, field, target } = kept;
  /** @type {import("../store.js").Loaded<{ entry: Entry | null }>} */
  const { data } = useRoute("entry", { pool: entry.pool, id: entry.id });
  const now = data ? data.entry : entry; // The user began with `entry`, which may have changed or gone since.
  const draft = withAudienceToShow(kept, now);
  const { fact } = draft;
  const textNow = (now ?? entry).text;
  const publishing = usePublishing(entry.pool, target ? { [textNow]: target } : {});
  const pool = usePool(entry.pool);
  function close() {
    update(() => null);
    if (!hasTyping(kept)) return;
    const reopen = () => {
      onOpen(kept);
      announce(null);
    };
    announce({ text: `Not saved: your edit of ${quoted(entry.text)}`, undo: [], steps: [["Go on editing", reopen]] });
  }
  /** @param {Partial<Draft>} changes */
  function onChange(changes) {
    if (!refusal?.out_of_date) forgetRefusal(); // That one shows the other text, which the user may be working in.
    update((old) => ({ ...old, ...changes }));
  }

  /** If the user has typed on meanwhile, the editor stays open on the saved entry. @param {ChangeRequest} request */
  async function save(request) {
    const outcome = await make(request);
    if (!outcome) return;
    const isUntouched = (/** @type {Draft} */ latest) => JSON.stringify(latest) === JSON.stringify(kept);
    update((latest) => (isUntouched(latest) ? null : { ...latest, entry: outcome.entry ?? latest.entry }));
  }

  /** @param {Refusal} refusal */
  function withNextSteps(refusal) {
    /** @type {Step[]} */
    const steps = [];
    if (!refusal.out_of_date) {
      if (refusal.too_big && field === "fact" && pool?.kind === "project") {
        steps.push(["Save it in the archive", () => save(requestFor(draft, entry, true))]);
      }
      return h(Refused, { refusal, steps: [...steps, backToTyping(fields.current)] });
    }
    if (now) {
      steps.push([field === "target" ? "Move it anyway" : "Save mine anyway", () => save(requestFor(draft, now))]);
      return h(
        Refused,
        { refusal: { ...refusal, message: CHANGED }, steps },
        entryText(now.text),
        row(...keyLabels(now)),
      );
    }
    if (field !== "fact") return h(Refused, { refusal });
    /** @param {Outcome} done */
    const describe = (done) => `Added to ${whereItIs(entry)}: ${quoted(fact.text)}${whoGetsIt(done.entry)}`;
    steps.push(["Add it as a new entry", () => save({ route: "add", body: additionLike(entry, fact), describe })]);
    return h(Refused, { refusal: { ...refusal, message: GONE }, steps });
  }

  /** @param {import("react").KeyboardEvent} event */
  const cancelOnEscape = (event) => event.key === "Escape" && !event.nativeEvent.isComposing && close();
  const isComplete = { fact: fact.text.trim() !== "", paths: true, target: target !== "" && publishing.isKnown }[field];
  const isCounted = field === "fact" && !entry.archived && pool && !pool.error;
  return h(
    "div",
    { onKeyDown: cancelOnEscape },
    form(
      fields,
      () => save(requestFor(draft)),
      h(Fields, { draft, autoFocus, onChange }),
      publishingWarning(publishing.repositories.get(textNow)),
      publishing.doubt,
      row(
        submit(field === "target" ? "Move" : "Save", { disabled: !isComplete, "aria-busy": isBusy }),
        action("Cancel", close),
        isCounted &&
          h(Budget, { label: "Budget with this text", chars: sizeWith(pool, fact.text, now?.text), limit: pool.limit }),
      ),
      refusal && withNextSteps(refusal),
    ),
  );
}
