// The tab: its navigation, the view that the address names, and the notice below both.
import { goTo, usePlace, viewKey } from "./address.js";
import { Api, chosenConfig, noticeOfUnsentChange } from "./api.js";
import { quiet, Tabs } from "./parts/controls.js";
import { NoticeBar } from "./parts/notice.js";
import { Loading, whenLoaded } from "./parts/states.js";
import { h, useEffect, useLayoutEffect, useMemo, useRef, useState } from "./sdk.js";
import { ConnectionContext, OverviewContext, useFetched } from "./store.js";
import { HistoryView } from "./views/history.js";
import { PoolView } from "./views/pool.js";
import { PoolsView } from "./views/pools.js";
import { SearchView } from "./views/search.js";
import { TriageView } from "./views/triage.js";
import { WaitingView } from "./views/waiting.js";
import { number } from "./words.js";

/** @param {Place} place @param {boolean} knowsAllPools */
function viewAt({ view, pool }, knowsAllPools) {
  switch (view) {
    case "search":
      return h(SearchView);
    case "triage":
      return h(TriageView);
    case "waiting":
      return h(WaitingView);
    case "history":
      return h(HistoryView);
    default:
      return pool ? h(PoolView, { key: pool, name: pool, knowsAllPools }) : h(PoolsView);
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
  const loaded = useFetched("overview", (api) => api.request("overview", {}), viewKey(place));
  return whenLoaded(loaded, (overview) =>
    h(
      OverviewContext.Provider,
      { value: overview },
      h(Navigation, { current: place.view ?? "pools", waiting: overview.waiting }),
      viewAt(place, loaded.isCurrent),
    ),
  );
}

/** The tab fills the window's height and scrolls by itself, so that the notice has a row of its own and covers nothing. */
function useRemainingHeight() {
  const tab = useRef(/** @type {HTMLDivElement | null} */ (null));
  useLayoutEffect(() => {
    const measure = () => tab.current?.style.setProperty("--pools-top", `${tab.current.getBoundingClientRect().top}px`);
    measure();
    addEventListener("resize", measure);
    return () => removeEventListener("resize", measure);
  });
  return tab;
}

/** @param {{ config: string, onSwitch: (config: string) => void }} props */
function Connected({ config, onSwitch }) {
  const api = useMemo(() => new Api(config, onSwitch), [config, onSwitch]);
  const [revision, setRevision] = useState(0);
  const [notice, announce] = useState(noticeOfUnsentChange);
  const reload = () => setRevision((old) => old + 1);
  const place = usePlace();
  const scroller = useRef(/** @type {HTMLDivElement | null} */ (null));
  useEffect(() => () => announce(null), [viewKey(place)]);
  useLayoutEffect(() => void scroller.current?.scrollTo(0, 0), [viewKey(place), place.page]);
  useEffect(() => {
    addEventListener("focus", reload); // An agent may have written while the user was in another window.
    return () => removeEventListener("focus", reload);
  }, []);
  return h(
    ConnectionContext.Provider,
    { value: { api, revision, reload, announce } },
    h(
      "div",
      { className: "pools", ref: useRemainingHeight() },
      h("div", { className: "pools-views", ref: scroller }, quiet(`Profile: ${api.profile}`), h(Views)),
      h(NoticeBar, { notice }),
    ),
  );
}

export default function App() {
  const [config, setConfig] = useState("");
  const [error, setError] = useState("");
  useEffect(() => void chosenConfig().then(setConfig, (failure) => setError(failure.message)), []);
  if (config) return h(Connected, { key: config, config, onSwitch: setConfig });
  return error ? h("p", { role: "alert" }, error) : h(Loading);
}
