// The changes that wait for approval, to decide one by one or together.
import { goTo, useFieldInAddress, usePlace } from "../address.js";
import { useKept } from "../kept.js";
import { Shifts } from "../parts/budget.js";
import { ConflictChoice } from "../parts/conflict.js";
import {
  action,
  link,
  list,
  listItem,
  Pages,
  quiet,
  row,
  stack,
  Switch,
  useOffset,
  warning,
} from "../parts/controls.js";
import { Edits } from "../parts/edits.js";
import { useUndo } from "../parts/notice.js";
import { PoolChoice } from "../parts/pool-facts.js";
import { empty, failures, whenLoaded } from "../parts/states.js";
import { h, Input } from "../sdk.js";
import { useChange, useFetched, usePool, useRoute } from "../store.js";
import { counted, moment, number, quoted, sourceName } from "../words.js";

/** @typedef {"Approve" | "Archive" | "Reject"} Decision */
/** @typedef {{ id: string, pool: string, text: string, count: number }} Rejection */
/** @typedef {Paged & { waiting: Waiting[], ids: string[], errors: string[], rejections: Rejection[] }} Queue */

const NOTHING = "Nothing waits for approval. A teammate's changes show up here after a sync.";
const ARCHIVING = "The changes are approved, and their new texts go to the archive.";
const ARCHIVED_FOR_ALL = "Where a bridge has them, the next sync archives them for everyone.";
const DONE = { Approve: "Approved", Archive: "Approved and archived", Reject: "Rejected" };

/** @param {string[]} ids @param {Decision} decision */
function verdicts(ids, decision) {
  return { ids, approve: decision !== "Reject", archive: decision === "Archive" };
}

/** The ids that are ticked. */
function useChosen() {
  return useKept("chosen changes", /** @type {string[]} */ ([]));
}

function useDecision() {
  const { make, isBusy } = useChange();
  const [, setChosen] = useChosen();

  /** What to do with the changes that were refused. @param {Outcome} outcome @param {Decision} tried @returns {Step[]} */
  function nextSteps({ refusals = [] }, tried) {
    const waiting = refusals.filter(({ see }) => see !== "waiting");
    const tooBig = waiting.filter(({ too_big: isTooBig, pool }) => isTooBig && pool !== "global" && pool !== "user");
    /** @param {Decision} decision @param {Refusal[]} some @returns {Step[]} */
    const step = (decision, some) => {
      const ids = some.map(({ id = "" }) => id);
      return ids.length
        ? [[`${decision} ${ids.length > 1 ? `those ${number(ids.length)}` : "it"}`, () => decide(ids, decision)]]
        : [];
    };
    return [...(tried === "Archive" ? step("Approve", waiting) : step("Archive", tooBig)), ...step("Reject", waiting)];
  }

  /** @param {string[]} ids @param {Decision} decision */
  async function decide(ids, decision) {
    /** @param {Outcome} outcome */
    const describe = ({ refusals = [] }) =>
      [
        `${DONE[decision]} ${counted(ids.length - refusals.length, "change")}.`,
        refusals.length > 0 && `Not decided: ${number(refusals.length)}.`,
        decision === "Archive" && refusals.length < ids.length && ARCHIVED_FOR_ALL,
      ]
        .filter(Boolean)
        .join(" ");
    const body = verdicts(ids, decision);
    const outcome = await make({ route: "decide", body, describe, nextSteps: (done) => nextSteps(done, decision) });
    if (!outcome) return;
    const decided = new Set(ids).difference(new Set(outcome.refusals?.map(({ id }) => id)));
    setChosen((old) => old.filter((id) => !decided.has(id)));
  }
  return { decide, isBusy };
}

/** @param {{ write: Waiting, isChosen: boolean, onChoose: (isChosen: boolean) => void }} props */
function WaitingChange({ write, isChosen, onChoose }) {
  const { decide } = useDecision();
  const { id, pool, differences, conflict } = write;
  const loadsText = differences.some(({ sides: [, after], archived }) => after && !archived);
  const canArchive = usePool(pool)?.kind === "project" && loadsText;
  const isJustTheConflict = conflict && differences.length === 1;
  const from = `From ${write.author || sourceName(write.source)}`;
  return listItem(
    row(
      conflict ? from : h(Switch, { label: from, checked: isChosen, onChange: onChoose }),
      link(pool, { pool }),
      quiet([moment(write.time), write.note].filter(Boolean).join(" · ")),
    ),
    !isJustTheConflict && h(Edits, { edits: differences }),
    conflict
      ? h(ConflictChoice, { conflict })
      : row(
          action("Approve", () => decide([id], "Approve"), { outlined: false }),
          canArchive && action("Archive", () => decide([id], "Archive")),
          action("Reject", () => decide([id], "Reject")),
        ),
  );
}

/** @param {string[]} ids @param {Decision} decision @returns {import("../store.js").Loaded<Outlook>} */
function useOutlook(ids, decision) {
  return useFetched(decision, (api) => api.post("decide", { ...verdicts(ids, decision), dry_run: true }), ids.join());
}

/** @param {{ title: string, outlook: import("../store.js").Loaded<Outlook>, children?: Child }} props */
function Effect({ title, outlook, children }) {
  /** @param {Outlook} outlook */
  function described({ budgets, refusals }) {
    const tooBig = refusals.filter((refusal) => refusal.too_big).length;
    const other = refusals.find((refusal) => !refusal.too_big);
    return stack(
      h(Shifts, { label: "Budgets before and after", shifts: budgets }),
      tooBig > 0 && warning(`${counted(tooBig, "change")} would not fit, and would go on waiting.`),
      other && warning(`${counted(refusals.length - tooBig, "change")} would be refused. ${other.message}`),
    );
  }
  return h(
    "section",
    { className: "pools-stack pools-tight", "aria-label": title },
    h("h3", null, title),
    whenLoaded(outlook, described),
    children,
  );
}

/** Approving and archiving wait until their effect is shown. @param {{ ids: string[], elsewhere: number }} props */
function Together({ ids, elsewhere }) {
  const { decide, isBusy } = useDecision();
  const approving = useOutlook(ids, "Approve");
  const archiving = useOutlook(ids, "Archive");
  /** @param {Decision} decision @param {object} more */
  const deciding = (decision, more) =>
    action(`${decision} ${number(ids.length)}`, () => decide(ids, decision), { "aria-busy": isBusy, ...more });
  const where = elsewhere ? `, ${number(elsewhere)} of them on other pages` : "";
  return h(
    "section",
    { className: "pools-together pools-stack pools-tight", "aria-label": "Chosen changes" },
    row(
      h("h2", { className: "pools-grow" }, `${counted(ids.length, "change")} chosen${where}`),
      deciding("Approve", { outlined: false, disabled: !approving.isCurrent }),
      deciding("Archive", { disabled: !archiving.isCurrent }),
      deciding("Reject", {}),
    ),
    h(
      "div",
      { className: "pools-pair" },
      h(Effect, { title: "If you approve", outlook: approving }),
      h(Effect, { title: "If you archive", outlook: archiving }, quiet(ARCHIVING, " ", ARCHIVED_FOR_ALL)),
    ),
  );
}

/** @param {{ queue: Queue }} props */
function Review({ queue: { waiting, ids, offset, total } }) {
  const [ticked, setChosen] = useChosen();
  const chosen = new Set(ids).intersection(new Set(ticked)); // What no longer waits, or is filtered out, does not count.
  const onPage = waiting.filter(({ conflict }) => !conflict).map(({ id }) => id);
  const { pool, filter } = usePlace();
  /** The ticks that are filtered out stay. @param {Iterable<string>} wanted */
  const choose = (wanted) =>
    setChosen((old) => [...(pool || filter ? new Set(old).difference(new Set(ids)) : []), ...wanted]);
  const items = waiting.map((write) => {
    /** @param {boolean} isChosen */
    const onChoose = (isChosen) => {
      const others = [...chosen].filter((id) => id !== write.id);
      choose(isChosen ? [...others, write.id] : others);
    };
    return h(WaitingChange, { key: write.id, write, isChosen: chosen.has(write.id), onChoose });
  });
  return stack(
    ids.length > 0 &&
      row(
        action(`Choose all ${number(ids.length)}`, () => choose(ids)),
        ids.length > onPage.length && action("Choose this page", () => choose(chosen.union(new Set(onPage)))),
        action("Choose none", () => choose([]), { disabled: !chosen.size }),
      ),
    chosen.size > 0 && h(Together, { ids: [...chosen], elsewhere: chosen.difference(new Set(onPage)).size }),
    list("Waiting changes", items),
    h(Pages, { offset, total }),
  );
}

/** The history has no rejections, so they are taken back here. @param {{ rejections: Rejection[] }} props */
function Rejected({ rejections }) {
  const undo = useUndo();
  if (!rejections.length) return null;
  const items = rejections.map(({ id, pool, text, count }) => {
    const title = `Rejected in ${pool}: ${quoted(text)}${count > 1 ? ` and ${number(count - 1)} more` : ""}`;
    const reopen = () => undo(title, [{ route: "reopen", id }]);
    return h("li", { key: id, className: "pools-row" }, title, action("Let it wait again", reopen));
  });
  const summary = h("summary", null, `Rejected lately (${number(rejections.length)})`);
  return h("details", null, summary, h("ul", { className: "pools-stack pools-tight" }, items));
}

export function WaitingView() {
  const { pool = "", filter = "" } = usePlace();
  /** @type {import("../store.js").Loaded<Queue>} */
  const loaded = useRoute("waiting", { pool, words: filter, offset: String(useOffset()) });
  const label = "Filter by words or author";
  let nothing = pool ? `Nothing waits in ${pool}.` : NOTHING;
  if (filter) nothing = "No waiting change has those words.";
  return stack(
    h(PoolChoice, {
      label: "Waiting in",
      value: pool,
      only: (each) => each.waiting > 0,
      onChange: (name) => goTo({ view: "waiting", pool: name, filter }),
    }),
    h(Input, { type: "search", "aria-label": label, placeholder: label, ...useFieldInAddress("filter") }),
    whenLoaded(loaded, (queue) =>
      stack(
        failures(queue.errors),
        h(Rejected, { rejections: queue.rejections }),
        queue.total ? h(Review, { queue }) : empty(nothing),
      ),
    ),
  );
}
