// Typing a fact: its text, and its topic, cues, date and audience.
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
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.form?.requestSubmit();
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
  const hint = "What should bring it back, one phrase a line, such as: npm install";
  return h(
    "div",
    { className: "pools-fields" },
    labelled("Topic", input("topic", { placeholder: "such as: deploying" })),
    labelled("Cues", h(TextArea, { label: "Cues", hint, value: fact.when, onChange: (when) => onChange({ when }) })),
    labelled("Holds until", input("until", { type: "date" })),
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
 * What a request says about the topic, the cues and the date, where two facts differ. "none" clears a key.
 * @param {Fact} old @param {Fact} fact
 */
export function changedKeys(old, fact) {
  const cues = linesOf(fact.when);
  return {
    ...(fact.topic !== old.topic && { topic: fact.topic.trim() || "none" }),
    ...(fact.when !== old.when && { when: cues.length ? cues : ["none"] }),
    ...(fact.until !== old.until && { until: fact.until || "none" }),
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
export function factOf({ text, topic, when, until, audience }) {
  return { text, topic, when: when.join("\n"), until, audience };
}

/**
 * The request that adds a fact to the place where an entry was.
 * @param {Entry} entry @param {Fact} fact
 */
export function additionLike({ pool, archived, paths, stop }, { text, topic, when, until, audience }) {
  // Asking for the team would release words that have become private since.
  const narrowed = audience === "team" ? undefined : audience;
  return {
    pool,
    archive: archived,
    paths,
    text,
    topic,
    when: linesOf(when),
    stop,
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
