// Typing a fact: its text, and its topic, cues, stops, date and audience.
import { h, Input } from "../sdk.js";
import { AUDIENCES } from "../words.js";
import { Choice } from "./controls.js";

/** @typedef {import("react").ChangeEvent<HTMLInputElement | HTMLTextAreaElement>} Typing */

/** @param {HTMLTextAreaElement | null} area */
function startAtTheEnd(area) {
  area?.setSelectionRange(area.value.length, area.value.length);
}

/**
 * @param {{ label: string, value: string, onChange: (value: string) => void, autoFocus?: boolean, hint?: string }} props
 */
export function TextArea({ label, value, onChange, autoFocus, hint = label }) {
  /** @param {import("react").KeyboardEvent<HTMLTextAreaElement>} event */
  const submitOnControlEnter = (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    // Unlike `requestSubmit`, a click does nothing while the button is disabled.
    /** @type {HTMLElement | null} */ (event.currentTarget.form?.querySelector("[type=submit]"))?.click();
  };
  const rows = Math.min(12, Math.max(2, value.split("\n").length));
  return h("textarea", {
    "aria-label": label,
    placeholder: hint,
    dir: "auto",
    ref: startAtTheEnd,
    value,
    rows,
    autoFocus,
    onChange: (/** @type {Typing} */ event) => onChange(event.target.value),
    onKeyDown: submitOnControlEnter,
  });
}

/** @param {string} label @param {Child} field */
export function labelled(label, field) {
  return h("label", { className: "pools-field" }, h("span", null, label), field);
}

/** @param {string} text */
export function linesOf(text) {
  return text.split("\n").filter((line) => line.trim());
}

/** @param {{ fact: Fact, onChange: (changes: Partial<Fact>) => void }} props */
export function RecallFields({ fact, onChange }) {
  /** @param {"topic" | "until"} key @param {object} more */
  const input = (key, more) => {
    const type = (/** @type {Typing} */ event) => onChange({ [key]: event.target.value });
    return h(Input, { value: fact[key], onChange: type, ...more });
  };
  /** @param {"when" | "stop"} key @param {string} label @param {string} hint */
  const lines = (key, label, hint) =>
    labelled(label, h(TextArea, { label, hint, value: fact[key], onChange: (typed) => onChange({ [key]: typed }) }));
  return h(
    "div",
    { className: "pools-fields" },
    labelled("Topic", input("topic", { placeholder: "such as: deploying" })),
    labelled("Holds until", input("until", { type: "date" })),
    lines("when", "Cues", "What should bring it back, one phrase a line, such as: npm install"),
    lines("stop", "Stops", "The wrong action, one a line: run: npm install, edit: dist/ or write: console.log("),
  );
}

/** @param {{ value: Audience, onChange: (audience: Audience) => void }} props */
export function AudienceChoice({ value, onChange }) {
  const choose = (/** @type {string} */ audience) => onChange(/** @type {Audience} */ (audience));
  return h(Choice, { label: "Who gets it", value, options: Object.entries(AUDIENCES), onChange: choose });
}

/** @param {Audience} one @param {Audience} other */
export function narrower(one, other) {
  const widestFirst = Object.keys(AUDIENCES);
  return widestFirst.indexOf(one) > widestFirst.indexOf(other) ? one : other;
}

/**
 * What a request says about the topic, cues, stops and date, where two facts differ. "none" clears a key.
 * @param {Fact} old @param {Fact} fact
 */
export function changedKeys(old, fact) {
  const listOf = (/** @type {string} */ typed) => (typed.trim() ? linesOf(typed) : ["none"]);
  const hasDatedNewText = fact.until !== "" && fact.text !== old.text; // Unless it is sent, a passed date is dropped.
  return {
    ...(fact.topic !== old.topic && { topic: fact.topic.trim() || "none" }),
    ...(fact.when !== old.when && { when: listOf(fact.when) }),
    ...(fact.stop !== old.stop && { stop: listOf(fact.stop) }),
    ...((fact.until !== old.until || hasDatedNewText) && { until: fact.until || "none" }),
  };
}

/**
 * What a request says so that the entry gets this audience. An entry that has it already keeps the reason that it has.
 * @param {Entry} entry @param {Audience} audience
 */
export function audienceChange(entry, audience) {
  return audience === entry.audience ? {} : { audience };
}

/** @param {Entry} entry @returns {Fact} */
export function factOf({ text, topic, when, stop, until, audience }) {
  return { text, topic, when: when.join("\n"), stop: stop.join("\n"), until, audience };
}

/**
 * The request that puts a fact in an entry's place. Nothing stays of the entry's keys, paths or being archived.
 * @param {Entry} entry @param {Fact} fact @param {{ archived: boolean, paths: string[], audience: Audience }} rest
 */
export function replacementOf(entry, fact, { archived, paths, audience }) {
  const { pool, id, seen } = entry;
  const changes = { ...changedKeys(factOf(entry), fact), ...audienceChange(entry, audience) };
  return { pool, id, seen, action: "replace", whole: true, text: fact.text, archive: archived, paths, ...changes };
}

/**
 * The request that adds a fact to the place where an entry was.
 * @param {Entry} entry @param {Fact} fact
 */
export function additionLike({ pool, archived, paths }, { text, topic, when, stop, until, audience }) {
  // Asking for the team would release words that have become private since.
  const narrowed = audience === "team" ? undefined : audience;
  return {
    pool,
    archive: archived,
    paths,
    text,
    topic,
    when: linesOf(when),
    stop: linesOf(stop),
    until,
    audience: narrowed,
    shown: audience,
  };
}

/** The next step after a refusal of what was typed. @param {HTMLElement | null} form @returns {Step} */
export function backToTyping(form) {
  return ["Change it", () => /** @type {HTMLElement | null} */ (form?.querySelector("textarea, select"))?.focus()];
}

/** @param {import("react").Ref<HTMLFormElement>} ref @param {() => unknown} onSubmit @param {Child[]} children */
export function form(ref, onSubmit, ...children) {
  /** @param {import("react").SyntheticEvent} event */
  const submit = (event) => {
    event.preventDefault();
    onSubmit();
  };
  return h("form", { ref, className: "pools-stack", onSubmit: submit }, ...children);
}
