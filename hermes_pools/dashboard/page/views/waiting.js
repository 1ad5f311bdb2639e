// The changes that wait for approval.
import { linkTo } from "../address.js";
import { action, PAGE_SIZE, Pages, row, useOffset } from "../parts/controls.js";
import { Edits } from "../parts/edits.js";
import { empty, problem, whenLoaded } from "../parts/states.js";
import { h, useContext } from "../sdk.js";
import { OverviewContext, useChange, useRoute } from "../store.js";
import { counted, moment, sourceName } from "../words.js";

const NOTHING = "Nothing waits for approval. A teammate's changes show up here after a sync.";

function useDecision() {
  const { make, error } = useChange();
  /** @param {Waiting[]} writes @param {boolean} approve */
  const decide = (writes, approve) =>
    make("decide", { ids: writes.map((write) => write.id), approve }, ({ refused = [] }) =>
      approve
        ? `Approved ${counted(writes.length - refused.length, "change")}.`
        : "Rejected. Your memory is as it was.",
    );
  return { decide, error };
}

/** @param {{ write: Waiting }} props */
function WaitingChange({ write }) {
  const { decide, error } = useDecision();
  const who = write.author || sourceName(write.source);
  const details = write.details.filter((each) => Object.keys(each).length).map((each) => JSON.stringify(each));
  return h(
    "li",
    { className: "pools-stack pools-tight" },
    row(
      h("a", { href: linkTo({ pool: write.pool }) }, write.pool),
      h("span", null, `from ${who}`),
      h("span", { className: "pools-quiet" }, [moment(write.time), write.note].filter(Boolean).join(" · ")),
    ),
    h(Edits, { edits: write.edits }),
    details.map((each, index) => h("p", { key: index, className: "pools-quiet" }, "With: ", h("code", null, each))),
    row(
      action("Approve", () => decide([write], true), { outlined: false }),
      action("Reject", () => decide([write], false)),
    ),
    problem(error?.message),
  );
}

export function WaitingView() {
  const { decide, error } = useDecision();
  const total = useContext(OverviewContext).waiting;
  const [offset, setOffset] = useOffset(total);
  /** @type {import("../store.js").Loaded<{ waiting: Waiting[] }>} */
  const loaded = useRoute("waiting", { offset: String(offset) });
  return whenLoaded(loaded, ({ waiting }) =>
    waiting.length
      ? h(
          "div",
          { className: "pools-stack" },
          h(
            "ul",
            { className: "pools-list", "aria-label": "Waiting changes" },
            waiting.map((write) => h(WaitingChange, { key: write.id, write })),
          ),
          waiting.length > 1 && row(action(`Approve these ${waiting.length}`, () => decide(waiting, true))),
          problem(error?.message),
          h(Pages, { offset, total, hasMore: offset + PAGE_SIZE < total, onChange: setOffset }),
        )
      : empty(NOTHING),
  );
}
