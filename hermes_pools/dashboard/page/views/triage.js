// Reviewing which facts should move to which project.
import { goTo } from "../address.js";
import { useKept } from "../kept.js";
import { Budget } from "../parts/budget.js";
import { action, badge, Choice, PAGE_SIZE, Pages, row, Switch, useOffset } from "../parts/controls.js";
import { empty, problem, whenLoaded } from "../parts/states.js";
import { Card, h, useContext, useState } from "../sdk.js";
import { OverviewContext, useChange, useFetched, useRoute } from "../store.js";
import { counted, number } from "../words.js";

/** @param {{ budgets: TriageOutcome["budgets"] }} props */
function Budgets({ budgets }) {
  const rows = budgets.map(({ name, limit, before, after }) =>
    h(
      "li",
      { key: name, className: "pools-shift" },
      h("strong", null, name),
      h(Budget, { label: `${name} before`, chars: before, limit }),
      h("span", { "aria-hidden": true }, "→"),
      h(Budget, { label: `${name} after`, chars: after, limit }),
    ),
  );
  return h("ul", { className: "pools-stack pools-tight", "aria-label": "Budgets before and after" }, rows);
}

/** @param {{ proposal: Proposal, target: string, isArchived: boolean, projects: string[], onChoose: (project: string) => void }} props */
function Proposed({ proposal, target, isArchived, projects, onChoose }) {
  /** @type {[string, string][]} */
  const options = [...new Set([...proposal.candidates, ...projects])].map((name) => [name, name]);
  const why = proposal.project ? `Belongs to ${proposal.project}, by ${proposal.why}` : `Not sure: ${proposal.why}`;
  return h(
    "li",
    { className: "pools-stack pools-tight" },
    h("p", { className: "pools-text", dir: "auto" }, proposal.text),
    row(
      h("span", { className: "pools-quiet pools-grow" }, why),
      isArchived && badge("goes to the archive", "warning"),
      h(Choice, { label: "Move to", value: target, options: [["", "(leave it)"], ...options], onChange: onChoose }),
    ),
  );
}

/** @param {{ origin: string, proposals: Proposal[], projects: string[] }} props */
function Review({ origin, proposals, projects }) {
  const { make, isBusy, error } = useChange();
  const [chosen, setChosen] = useKept(`triage of ${origin}`, /** @type {Map<string, string>} */ (new Map()));
  const [showsAll, setShowsAll] = useState(false);
  /** @param {Proposal} proposal */
  const targetOf = (proposal) => {
    const target = chosen.get(proposal.text) ?? proposal.project ?? "";
    return projects.includes(target) ? target : ""; // It may have been renamed since it was chosen.
  };
  const targets = Object.fromEntries(proposals.filter(targetOf).map((each) => [each.text, targetOf(each)]));
  const count = Object.keys(targets).length;
  /** @type {import("../store.js").Loaded<TriageOutcome>} */
  const outlook = useFetched(JSON.stringify(targets), (api) => api.post("triage", { pool: origin, targets }));

  const sure = proposals.filter((each) => each.project);
  const others = proposals.filter((each) => !each.project && (showsAll || each.candidates.length || targetOf(each)));
  const shown = [...sure, ...others];
  const [offset, setOffset] = useOffset(shown.length);
  const move = () =>
    make(
      "triage",
      { pool: origin, targets, apply: true },
      ({ refused = [] }) => `Moved ${counted(count - refused.length, "fact")}.`,
    );
  const items = shown.slice(offset, offset + PAGE_SIZE).map((proposal) =>
    h(Proposed, {
      key: proposal.text,
      proposal,
      projects,
      target: targetOf(proposal),
      isArchived: outlook.data?.archived.includes(proposal.text) ?? false,
      onChoose: (project) => setChosen((old) => new Map(old).set(proposal.text, project)),
    }),
  );
  return h(
    "div",
    { className: "pools-stack" },
    items.length > 0 && h("ul", { className: "pools-list", "aria-label": "Proposals" }, items),
    h(Pages, { offset, total: shown.length, hasMore: offset + PAGE_SIZE < shown.length, onChange: setOffset }),
    h(Switch, {
      label: `Show all ${number(proposals.length)} entries of ${origin}`,
      checked: showsAll,
      onChange: setShowsAll,
    }),
    count
      ? h(
          Card,
          { className: "pools-card pools-stack" },
          whenLoaded(outlook, ({ budgets, refused = [] }) => [
            h(Budgets, { key: "", budgets }),
            refused.map((each) => problem(each)),
          ]),
          h("div", null, action(`Move ${counted(count, "fact")}`, move, { outlined: false, "aria-busy": isBusy })),
          problem(error?.message),
        )
      : empty(
          `Nothing in ${origin} is set to move. To place an entry yourself, show all of them and choose its project.`,
        ),
  );
}

/** @param {{ origin: string }} props */
export function TriageView({ origin }) {
  const { pools, program } = useContext(OverviewContext);
  /** @type {import("../store.js").Loaded<{ proposals: Proposal[] }>} */
  const loaded = useRoute("triage", { pool: origin });
  const projects = pools.filter((pool) => pool.kind === "project").map((pool) => pool.name);
  if (!projects.length) {
    return empty("There is no project to move facts to. First run ", h("code", null, `${program} init --scan ~/code`));
  }
  /** @type {[string, string][]} */
  const options = ["global", ...projects].map((name) => [name, name]);
  return h(
    "div",
    { className: "pools-stack" },
    h(Choice, {
      label: "Look for misplaced facts in",
      value: origin,
      options,
      onChange: (pool) => goTo({ view: "triage", pool }),
    }),
    whenLoaded(loaded, ({ proposals }) =>
      proposals.length
        ? h(Review, { key: origin, origin, proposals, projects: projects.filter((name) => name !== origin) })
        : empty(`${origin} has no entries. Choose another pool above.`),
    ),
  );
}
