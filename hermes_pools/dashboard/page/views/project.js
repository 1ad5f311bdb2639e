// What a project could gain: from past conversations, from its sources and from its archive.
import { goTo } from "../address.js";
import { Shifts } from "../parts/budget.js";
import { action, entryText, list, listItem, quiet, row, stack, warning } from "../parts/controls.js";
import { keyLabels } from "../parts/entry.js";
import { whenLoaded } from "../parts/states.js";
import { Card, h, useState } from "../sdk.js";
import { useChange, useFetched, useRoute } from "../store.js";
import { counted } from "../words.js";
import { concernItem } from "./attention.js";

/**
 * @typedef {{ unread: number, has_more_unread: boolean, learn: string, sources: Concern[], learnt: Entry[],
 *   teams: string[] }} Offered
 */

/** @param {{ pool: string, learnt: Entry[], teams: string[] }} props */
function Learnt({ pool, learnt, teams }) {
  const { make, isBusy } = useChange();
  const facts = counted(learnt.length, "learnt fact");
  const body = { pool, seen: learnt.map((entry) => entry.seen) };
  const share = () => make({ route: "share", body, describe: () => `Given to the team: ${facts}.` });
  const items = learnt.map((entry) => listItem(entryText(entry.text), row(...keyLabels(entry))));
  return h(
    "details",
    null,
    h("summary", null, `The team does not get ${facts} yet.`),
    stack(
      list("Learnt facts", items),
      teams.length > 0 && warning(`If you give them, the next sync publishes them in ${teams.join(", ")}.`),
      row(action("Give them to the team", share, { "aria-busy": isBusy })),
    ),
  );
}

/** @param {{ pool: string }} props */
export function Offers({ pool }) {
  /** @type {import("../store.js").Loaded<Offered>} */
  const { data } = useRoute("project", { pool }); // The list of entries says so if a file cannot be read.
  if (!data || !(data.unread || data.sources.length || data.learnt.length)) return null;
  const unread = `${data.has_more_unread ? "At least" : "About"} ${counted(data.unread, "past conversation")}`;
  return h(
    Card,
    { className: "pools-card", role: "region", "aria-label": "To do in this project" },
    h(
      "ul",
      { className: "pools-stack pools-tight" },
      data.sources.map((concern) => concernItem({ ...concern, pool: null })),
      data.unread > 0 && h("li", null, `${unread} to learn from. To do so, run `, h("code", null, data.learn)),
      data.learnt.length > 0 && h("li", null, h(Learnt, { pool, ...data })),
    ),
  );
}

/** @param {{ pool: string }} props */
export function CheckButton({ pool }) {
  const { make, isBusy } = useChange();
  /** @type {ChangeRequest} */
  const request = {
    route: "check",
    body: { pool },
    describe: ({ count }) => (count ? `${counted(count, "entry")} may be out of date.` : "Nothing is out of date."),
    nextSteps: ({ count }) => (count ? [["See which", () => goTo({ pool, trouble: "stale" })]] : []),
  };
  return action(isBusy ? "Checking…" : "Check now", () => make(request));
}

/** @param {{ pool: Pool, onClose: () => void }} props */
function LoadingPreview({ pool: { name, chars: before, limit }, onClose }) {
  const { make, isBusy } = useChange();
  /** @type {import("../store.js").Loaded<{ count: number, chars: number, effects: string[] }>} */
  const loaded = useFetched(name, (api) => api.post("restore-all", { pool: name }));
  /** @param {Outcome} outcome */
  const describe = ({ count = 0 }) => `Loaded ${counted(count, "entry")} in ${name}.`;
  const load = async () => {
    if (await make({ route: "restore-all", body: { pool: name, apply: true }, describe })) onClose();
  };
  return h(
    Card,
    { className: "pools-card" },
    whenLoaded(loaded, ({ count, chars: after, effects }) =>
      stack(
        h(Shifts, { label: "Budget before and after", shifts: [{ name, limit, before, after }] }),
        quiet(h("span", { className: "pools-text" }, effects.join("\n"))),
        row(
          action(`Load ${counted(count, "entry")}`, load, { outlined: false, disabled: !count, "aria-busy": isBusy }),
          action("Cancel", onClose),
        ),
      ),
    ),
  );
}

/** @param {{ pool: Pool }} props */
export function WholeArchive({ pool }) {
  const [isOpen, setOpen] = useState(false);
  if (isOpen) return h(LoadingPreview, { pool, onClose: () => setOpen(false) });
  return row(action("Load the whole archive…", () => setOpen(true)));
}
