// Searching all pools and archives.
import { useKept } from "../kept.js";
import { PAGE_SIZE } from "../parts/controls.js";
import { EntryList } from "../parts/entry-list.js";
import { empty, problem, whenLoaded } from "../parts/states.js";
import { h, Input, useEffect, useState } from "../sdk.js";
import { useFetched } from "../store.js";
import { counted } from "../words.js";

const PAUSE_MILLISECONDS = 200;

/** @param {number} count */
function summary(count) {
  if (!count) return empty("Nothing matches. Try other words, or fewer.");
  const text =
    count < PAGE_SIZE ? `${counted(count, "entry")}, best first` : `The best ${count}. Add a word to narrow it down.`;
  return h("p", { className: "pools-quiet", role: "status" }, text);
}

export function SearchView() {
  const [typed, setTyped] = useKept("search", "");
  const [text, setText] = useState(typed.trim());
  useEffect(() => {
    const timer = setTimeout(() => setText(typed.trim()), PAUSE_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [typed]);
  /** @type {import("../store.js").Loaded<{ entries: Entry[], errors: string[] }>} */
  const loaded = useFetched(text, async (api) =>
    text ? api.request("search", { text }) : { entries: [], errors: [] },
  );
  /** @param {import("react").ChangeEvent<HTMLInputElement>} event */
  const onChange = (event) => setTyped(() => event.target.value);
  const label = "Search all pools";
  return h(
    "div",
    { className: "pools-stack" },
    h(Input, {
      type: "search",
      "aria-label": label,
      placeholder: label,
      maxLength: 500,
      autoFocus: true,
      value: typed,
      onChange,
    }),
    text
      ? whenLoaded(loaded, ({ entries }) => summary(entries.length))
      : empty("Type a few words or a question. Archives are searched too."),
    loaded.data?.errors.map((error) => problem(error)),
    h(EntryList, { entries: loaded.data?.entries ?? [] }),
  );
}
