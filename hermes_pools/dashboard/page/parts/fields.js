// Typing an entry's text.
import { h } from "../sdk.js";

/** @param {HTMLTextAreaElement | null} area */
function startAtTheEnd(area) {
  area?.setSelectionRange(area.value.length, area.value.length);
}

/** @param {{ label: string, value: string, onChange: (value: string) => void, autoFocus?: boolean }} props */
export function TextArea({ label, value, onChange, autoFocus }) {
  /** @param {import("react").ChangeEvent<HTMLTextAreaElement>} event */
  const change = (event) => onChange(event.target.value);
  /** @param {import("react").KeyboardEvent<HTMLTextAreaElement>} event */
  const submitOnControlEnter = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.form?.requestSubmit();
  };
  const rows = Math.min(12, Math.max(2, value.split("\n").length));
  return h("textarea", {
    "aria-label": label,
    placeholder: label,
    dir: "auto",
    ref: startAtTheEnd,
    value,
    rows,
    autoFocus,
    onChange: change,
    onKeyDown: submitOnControlEnter,
  });
}

/** @param {(form: Element) => unknown} onSubmit @param {Child[]} children */
export function form(onSubmit, ...children) {
  /** @param {import("react").SyntheticEvent} event */
  const submit = (event) => {
    event.preventDefault();
    onSubmit(event.currentTarget);
  };
  return h("form", { className: "pools-stack", onSubmit: submit }, ...children);
}
