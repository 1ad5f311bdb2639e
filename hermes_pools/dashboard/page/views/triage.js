// Reviewing which facts should move to which project.
import { amend, goTo, usePlace } from "../address.js";
import { useKept } from "../kept.js";
import { Shifts } from "../parts/budget.js";
import {
  action,
  badge,
  Choice,
  entryText,
  list,
  listItem,
  named,
  Pages,
  row,
  stack,
  Switch,
  usePageOf,
  warning,
} from "../parts/controls.js";
import { lossForTeam } from "../parts/entry.js";
import { publishingWarning, usePublishing } from "../parts/publishing.js";
import { empty, Refused, whenLoaded } from "../parts/states.js";
import { Card, h, useContext } from "../sdk.js";
import { OverviewContext, useChange, useFetched, useRoute } from "../store.js";
import { counted, number } from "../words.js";

/**
 * @param {{ proposal: Proposal, target: string, isArchived: boolean, publishedIn?: string[], projects: string[],
 *   onChoose: (project: string) => void }} props
 */
function Proposed({ proposal, target, isArchived, publishedIn, projects, onChoose }) {
  const options = named([...new Set([...proposal.candidates, ...projects])], "(leave it)");
  const why = proposal.project ? `Belongs to ${proposal.project}, by ${proposal.why}` : `Not sure: ${proposal.why}`;
  return listItem(
    entryText(proposal.text),
    row(
      h("span", { className: "pools-quiet pools-grow" }, why),
      isArchived && badge("goes to the archive", "secondary"),
      h(Choice, { label: "Move to", value: target, options, onChange: onChoose }),
    ),
    publishingWarning(publishedIn),
  );
}

/** @param {{ origin: string, proposals: Proposal[], projects: string[] }} props */
function Review({ origin, proposals, projects }) {
  const { make, isBusy } = useChange();
  const [choices, setChoices] = useKept(`triage of ${origin}`, /** @type {[string, string][]} */ ([]));
  const chosen = new Map(choices);
  /** @param {string} text @param {string} project */
  const choose = (text, project) => setChoices((old) => [...new Map(old).set(text, project)]);
  const showsAll = Boolean(usePlace().all);
  /** @param {Proposal} proposal */
  const targetOf = (proposal) => {
    const target = chosen.get(proposal.text) ?? proposal.project ?? "";
    return projects.includes(target) ? target : ""; // It may have been renamed since it was chosen.
  };
  const targets = Object.fromEntries(proposals.filter(targetOf).map((each) => [each.text, targetOf(each)]));
  const count = Object.keys(targets).length;
  /** @type {import("../store.js").Loaded<Outlook & { archived: string[], published_in: string[] }>} */
  const outlook = useFetched(JSON.stringify(targets), (api) => api.post("triage", { pool: origin, targets }));
  const publishing = usePublishing(origin, targets);
  const repositories = [...new Set([...publishing.repositories.values()].flat())];
  const loss = outlook.data && lossForTeam(outlook.data);

  async function move() {
    /** @param {Outcome} outcome */
    const describe = ({ refusals = [] }) => `Moved ${counted(count - refusals.length, "fact")} out of ${origin}.`;
    const isMoved = await make({ route: "triage", body: { pool: origin, targets, apply: true }, describe });
    if (isMoved) setChoices((old) => old.filter(([, project]) => !project));
  }
  const refused = (/** @type {Refusal} */ refusal) =>
    h(Refused, { refusal, steps: [["Leave it", () => choose(refusal.text ?? "", "")]] });

  const sure = proposals.filter((each) => each.project);
  const others = proposals.filter((each) => !each.project && (showsAll || each.candidates.length || targetOf(each)));
  const { shown, ...page } = usePageOf([...sure, ...others]);
  const items = shown.map((proposal) =>
    h(Proposed, {
      key: proposal.text,
      proposal,
      projects,
      target: targetOf(proposal),
      isArchived: outlook.data?.archived.includes(proposal.text) ?? false,
      publishedIn: publishing.repositories.get(proposal.text),
      onChoose: (project) => choose(proposal.text, project),
    }),
  );
  return stack(
    list("Proposals", items),
    h(Pages, page),
    h(Switch, {
      label: `Show all ${number(proposals.length)} entries of ${origin}`,
      checked: showsAll,
      onChange: (isOn) => amend({ all: isOn ? "yes" : "" }),
    }),
    count
      ? h(
          Card,
          { className: "pools-card pools-stack" },
          whenLoaded(outlook, ({ budgets, refusals }) =>
            stack(h(Shifts, { label: "Budgets before and after", shifts: budgets }), ...refusals.map(refused)),
          ),
          publishingWarning(repositories, `${counted(publishing.repositories.size, "fact")} of these`),
          loss && warning(`The team has some of what leaves ${origin}.`, loss),
          publishing.doubt,
          row(
            action(`Move ${counted(count, "fact")}`, move, {
              outlined: false,
              disabled: !publishing.isKnown,
              "aria-busy": isBusy,
            }),
          ),
        )
      : empty(
          `Nothing in ${origin} is set to move. To place an entry yourself, show all of them and choose its project.`,
        ),
  );
}

export function TriageView() {
  const { pools, program } = useContext(OverviewContext);
  const { pool: origin = "global" } = usePlace();
  /** @type {import("../store.js").Loaded<{ proposals: Proposal[] }>} */
  const loaded = useRoute("triage", { pool: origin });
  const projects = pools.filter((pool) => pool.kind === "project").map((pool) => pool.name);
  if (!projects.length) {
    return empty("There is no project to move facts to. First run ", h("code", null, `${program} init --scan ~/code`));
  }
  return stack(
    h(Choice, {
      label: "Look for misplaced facts in",
      value: origin,
      options: named(["global", ...projects]),
      onChange: (pool) => goTo({ view: "triage", pool }),
    }),
    whenLoaded(loaded, ({ proposals }) =>
      proposals.length
        ? h(Review, { key: origin, origin, proposals, projects: projects.filter((name) => name !== origin) })
        : empty(`${origin} has no entries. Choose another pool above.`),
    ),
  );
}
