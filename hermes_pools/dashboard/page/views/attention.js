// What needs attention, each with the place where it can be put right.
import { linkTo } from "../address.js";
import { action } from "../parts/controls.js";
import { whenLoaded } from "../parts/states.js";
import { Card, h, useState } from "../sdk.js";
import { useRoute } from "../store.js";
import { number } from "../words.js";

const SHOWN_AT_FIRST = 5;

/** @param {Concern} concern */
function nextStep({ kind, pool }) {
  if (kind === "waiting") return h("a", { href: linkTo({ view: "waiting" }) }, "Review");
  if (kind === "full" && pool === "global")
    return h("a", { href: linkTo({ view: "triage" }) }, "Move project facts out");
  if (!pool || !["full", "stale", "blocked"].includes(kind)) return null;
  return h("a", { href: linkTo({ pool }) }, kind === "full" ? "Make room" : "See which");
}

export function Attention() {
  /** @type {import("../store.js").Loaded<{ concerns: Concern[] }>} */
  const loaded = useRoute("attention");
  const [showsAll, setShowsAll] = useState(false);
  return whenLoaded(loaded, ({ concerns }) => {
    if (!concerns.length) return h("p", { className: "pools-quiet" }, "Nothing needs your attention.");
    const items = (showsAll ? concerns : concerns.slice(0, SHOWN_AT_FIRST)).map((concern, index) =>
      h(
        "li",
        { key: index },
        concern.pool && h("strong", null, `${concern.pool}: `),
        h("span", { className: concern.kind === "broken" ? "pools-warning" : undefined }, `${concern.message} `),
        nextStep(concern),
      ),
    );
    const toggle = () => setShowsAll(!showsAll);
    return h(
      Card,
      { className: "pools-card pools-stack pools-tight", role: "region", "aria-label": "Needs attention" },
      h("h2", null, "Needs attention"),
      h("ul", { className: "pools-stack pools-tight" }, items),
      concerns.length > SHOWN_AT_FIRST &&
        h("div", null, action(showsAll ? "Show fewer" : `Show all ${number(concerns.length)}`, toggle)),
    );
  });
}
