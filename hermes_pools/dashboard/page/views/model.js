// What the model sees in a project: at the start of a session, and for a message, a command or a file.
import { amend, placeOfEntry, useFieldInAddress, usePlace } from "../address.js";
import { Choice, entryText, link, list, listItem, named, quiet, row, stack, warning } from "../parts/controls.js";
import { labelled } from "../parts/fields.js";
import { empty, whenLoaded } from "../parts/states.js";
import { h, Input } from "../sdk.js";
import { useFetched, useRoute } from "../store.js";
import { counted } from "../words.js";
import { SetUpButton } from "./attention.js";

/** @typedef {{ pool: string, id: string, text: string, reason: string, archived: boolean }} Explained */

/** @param {{ fact: Explained }} props */
function ExplainedFact({ fact: { pool, id, text, reason, archived } }) {
  const place = placeOfEntry({ pool, id, archived });
  return listItem(entryText(text), row(link(pool, place), quiet(reason)));
}

/** @param {string} label @param {Explained[]} facts */
function factList(label, facts) {
  const items = facts.map((fact) => h(ExplainedFact, { key: `${fact.pool} ${fact.id}`, fact }));
  return list(label, items);
}

/** @param {{ trial: object }} props */
function WouldCome({ trial }) {
  /** @type {import("../store.js").Loaded<{ facts: Explained[], misses: Explained[], stops: Explained[] }>} */
  const loaded = useFetched(JSON.stringify(trial), (api) => api.post("why", trial));
  return whenLoaded(loaded, ({ facts, misses, stops }) =>
    stack(
      stops.length > 0 && warning("This command or edit would be stopped once, by:"),
      factList("Stops", stops),
      stops.length > 0 && quiet("If the model makes the same call again, it goes through. Then:"),
      h("p", { role: "status" }, facts.length ? `${counted(facts.length, "fact")} would come.` : "Nothing would come."),
      factList("Facts that would come", facts),
      misses.length > 0 && h("p", null, "The nearest misses:"),
      factList("Nearest misses", misses),
    ),
  );
}

/** @param {{ pool: string, folder: string }} props */
function Trial({ pool, folder }) {
  const { message, command, error, file, written, fact } = usePlace();
  return stack(
    h("h3", null, "What would come from the archive, and what would be stopped?"),
    h(
      "div",
      { className: "pools-fields" },
      labelled("A command", h(Input, { placeholder: "such as: npm install", ...useFieldInAddress("command") })),
      labelled("A message", h(Input, { placeholder: "such as: How do we deploy?", ...useFieldInAddress("message") })),
      labelled("An error", h(Input, { placeholder: "such as: database is locked", ...useFieldInAddress("error") })),
      labelled("A file", h(Input, { placeholder: "such as: src/cart.py", ...useFieldInAddress("file") })),
      labelled("Text added to the file", h(Input, { placeholder: "such as: print(", ...useFieldInAddress("written") })),
      labelled("A fact that should come", h(Input, { placeholder: "a part of it", ...useFieldInAddress("fact") })),
    ),
    (message || command || error || file) &&
      h(WouldCome, { trial: { pool, folder, message, command, error, file, written, fact } }),
  );
}

/** @typedef {{ block: string, notes: string[], folder: string, is_set_up: boolean }} Start */

/** @param {{ start: Start }} props */
function SessionStart({ start: { block, notes, folder, is_set_up: isSetUp } }) {
  const where = folder ? `in ${folder}` : "that is given this project";
  const about =
    `A new session in Hermes' terminal ${where} gets this in its system prompt, after the global memory. ` +
    "A running one catches up when Hermes compacts it.";
  return stack(
    h("h3", null, "At the start of a session"),
    ...notes.map((note) => warning(note)),
    !isSetUp && row(h(SetUpButton)),
    block && quiet(about),
    block ? h("pre", null, block) : empty(`A new session ${where} gets no project memory.`),
  );
}

/** @param {{ pool: Pool }} props */
export function ModelView({ pool }) {
  const { folder = "" } = usePlace();
  /** @type {import("../store.js").Loaded<Start>} */
  const loaded = useRoute("block", { pool: pool.name, folder });
  const folders = { label: "Folder", value: loaded.data?.folder ?? folder, options: named(pool.folders) };
  return stack(
    pool.folders.length > 1 && h(Choice, { ...folders, onChange: (chosen) => amend({ folder: chosen }) }),
    h(Trial, { pool: pool.name, folder }),
    whenLoaded(loaded, (start) => h(SessionStart, { start })),
  );
}
