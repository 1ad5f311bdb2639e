// The tab: its navigation, and the view that the address names.
import { goTo, usePlace } from "./address.js";
import { Api, chosenProfile } from "./api.js";
import { Tabs } from "./parts/controls.js";
import { NoticeBar } from "./parts/notice.js";
import { whenLoaded, Loading } from "./parts/states.js";
import { h, useEffect, useMemo, useState } from "./sdk.js";
import { ConnectionContext, OverviewContext, useRoute } from "./store.js";
import { HistoryView } from "./views/history.js";
import { PoolView } from "./views/pool.js";
import { PoolsView } from "./views/pools.js";
import { SearchView } from "./views/search.js";
import { TriageView } from "./views/triage.js";
import { WaitingView } from "./views/waiting.js";
import { number } from "./words.js";

/** @param {URLSearchParams} place */
function viewAt(place) {
  const pool = place.get("pool") ?? "";
  switch (place.get("view")) {
    case "search":
      return h(SearchView);
    case "triage":
      return h(TriageView, { origin: pool || "global" });
    case "waiting":
      return h(WaitingView);
    case "history":
      return h(HistoryView, { pool });
    default:
      return pool ? h(PoolView, { key: pool, name: pool, part: place.get("part") ?? "loaded" }) : h(PoolsView);
  }
}

/** @param {{ current: string, waiting: number }} props */
function Navigation({ current, waiting }) {
  const titles = {
    pools: "Pools",
    search: "Search",
    triage: "Triage",
    waiting: waiting ? `Waiting (${number(waiting)})` : "Waiting",
    history: "History",
  };
  return h(Tabs, { label: "Views", titles, current, onChoose: (view) => goTo({ view }) });
}

function Views() {
  const place = usePlace();
  /** @type {import("./store.js").Loaded<Overview>} */
  const loaded = useRoute("overview");
  return whenLoaded(loaded, (overview) =>
    h(
      OverviewContext.Provider,
      { value: overview },
      h(Navigation, {
        current: place.get("view") ?? "pools",
        waiting: overview.waiting,
      }),
      viewAt(place),
    ),
  );
}

/** @param {{ profile: string, onSwitch: (profile: string) => void }} props */
function Connected({ profile, onSwitch }) {
  const api = useMemo(() => new Api(profile, onSwitch), [profile, onSwitch]);
  const [revision, setRevision] = useState(0);
  const [notice, announce] = useState(/** @type {Notice | null} */ (null));
  const reload = () => setRevision((old) => old + 1);
  useEffect(() => {
    addEventListener("focus", reload); // An agent may have written while the user was in another window.
    return () => removeEventListener("focus", reload);
  }, []);
  return h(
    ConnectionContext.Provider,
    { value: { api, revision, reload, announce } },
    h("p", { className: "pools-quiet" }, `Profile: ${profile}`),
    h(Views),
    h(NoticeBar, { notice }),
  );
}

export default function App() {
  const [profile, setProfile] = useState("");
  const [error, setError] = useState("");
  useEffect(() => void chosenProfile().then(setProfile, (failure) => setError(failure.message)), []);
  const waiting = error ? h("p", { role: "alert" }, error) : h(Loading);
  return h(
    "div",
    { className: "pools" },
    profile ? h(Connected, { key: profile, profile, onSwitch: setProfile }) : waiting,
  );
}
