// What needs attention, each with the step that puts it right.
import { amend, usePlace } from "../address.js";
import { useKept } from "../kept.js";
import { Conflicts } from "../parts/conflict.js";
import { action, link, quiet, row, submit } from "../parts/controls.js";
import { labelled } from "../parts/fields.js";
import { Refused, whenLoaded } from "../parts/states.js";
import { Card, h, Input, useContext } from "../sdk.js";
import { ConnectionContext, useChange, useRoute } from "../store.js";
import { number } from "../words.js";

const SHOWN_OF_A_KIND = 3;

export function SetUpButton() {
  const { make, isBusy } = useChange();
  const describe = () => "The plugin is set up in this profile. Restart its gateway, if one runs.";
  return action("Set it up", () => make({ route: "setup", body: {}, describe }), { "aria-busy": isBusy });
}

/** @param {{ folder: string, label?: string }} props */
export function SyncButton({ folder, label = "Sync again" }) {
  const { make, isBusy } = useChange();
  /** @param {Outcome} outcome */
  const describe = ({ error }) => (error ? `The sync failed: ${error}` : "Synced.");
  return action(isBusy ? "Syncing…" : label, () => make({ route: "sync", body: { folder }, describe }));
}

/** For a project whose folder is gone. @param {{ pool: string }} props */
function NewPlace({ pool }) {
  const { make, isBusy, refusal } = useChange({ isForm: true });
  const [folder, setFolder] = useKept(`new folder of ${pool}`, "");
  /** @param {Outcome} outcome */
  const describe = ({ folder: linked, overruled_by: reason }) =>
    `${linked} now uses ${pool}.${reason ? ` The folder that you gave does not, because of ${reason}.` : ""}`;
  /** @param {import("react").FormEvent} event */
  const onSubmit = async (event) => {
    event.preventDefault();
    if (await make({ route: "link", body: { pool, folder }, describe })) setFolder(() => "");
  };
  /** @param {import("../parts/fields.js").Typing} event */
  const onChange = (event) => setFolder(() => event.target.value);
  return h(
    "form",
    { className: "pools-stack pools-tight", onSubmit },
    labelled("Its new folder", h(Input, { value: folder, onChange, placeholder: `such as: ~/code/${pool}` })),
    refusal && h(Refused, { refusal }),
    row(submit("Link", { "aria-busy": isBusy })),
  );
}

/** @param {{ concern: Concern }} props */
function NextStep({ concern: { kind, pool, repository, remedy } }) {
  const { reload } = useContext(ConnectionContext);
  const name = pool ?? "";
  switch (kind) {
    case "broken":
      return action("Try again", reload);
    case "setup":
      return h(SetUpButton);
    case "bridge":
      return h(SyncButton, { folder: repository });
    case "waiting":
      return link("Review", { view: "waiting", pool: name });
    case "source":
      return h("span", null, "To see what importing it would do, run ", h("code", null, remedy));
    case "conflict":
      return h(Conflicts, { pool: name });
    case "repeats":
      return link("Compare", { pool: name, part: "tidy" });
    case "full":
      return name === "global" ? link("Move project facts out", { view: "triage" }) : link("Make room", { pool: name });
    case "held":
    case "blocked":
    case "stale":
      return link("See which", { pool: name, trouble: kind });
    case "folder":
      return h(NewPlace, { pool: name });
    case "settings":
      return h("a", { href: `config${location.search}` }, "Open the settings"); // Hermes' own page, for this profile.
  }
}

/** @param {Concern} concern */
export function concernItem(concern) {
  return h(
    "li",
    { key: `${concern.kind} ${concern.pool} ${concern.repository || concern.message}` },
    concern.pool && h("strong", null, `${concern.pool}: `),
    h("span", { className: concern.kind === "broken" ? "pools-warning" : undefined }, `${concern.message} `),
    h(NextStep, { concern }),
  );
}

/** So that many of one kind hide no other. @param {Concern[]} concerns */
function firstOfEachKind(concerns) {
  return concerns.filter((concern, index) => concerns[index - SHOWN_OF_A_KIND]?.kind !== concern.kind);
}

export function Attention() {
  /** @type {import("../store.js").Loaded<{ concerns: Concern[] }>} */
  const loaded = useRoute("attention");
  const showsAll = Boolean(usePlace().all);
  return whenLoaded(loaded, ({ concerns }) => {
    if (!concerns.length) return quiet("Nothing needs your attention.");
    const first = firstOfEachKind(concerns);
    const items = (showsAll ? concerns : first).map(concernItem);
    const toggle = () => amend({ all: showsAll ? "" : "yes" });
    return h(
      Card,
      { className: "pools-card pools-stack pools-tight", role: "region", "aria-label": "Needs attention" },
      h("h2", null, "Needs attention"),
      h("ul", { className: "pools-stack pools-tight" }, items),
      first.length < concerns.length &&
        h("div", null, action(showsAll ? "Show fewer" : `Show all ${number(concerns.length)}`, toggle)),
    );
  });
}
