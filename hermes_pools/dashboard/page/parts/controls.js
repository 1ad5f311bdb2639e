// Buttons and fields, each with a name that a screen reader can say.
import { Badge, Button, Checkbox, h, TabsList, TabsTrigger, useId, useState } from "../sdk.js";
import { number } from "../words.js";

export const PAGE_SIZE = 50;

/** @param {string} label @param {(event: import("react").MouseEvent<HTMLElement>) => unknown} onClick @param {object} more */
function button(label, onClick, more) {
  return h(Button, { type: "button", size: "sm", outlined: true, onClick, ...more }, label);
}

/**
 * The second half of a double click is ignored: by then, the next entry's button may be under the pointer. A click
 * leaves no focus on the button, or Space would press it again instead of scrolling.
 * @param {string} label @param {() => unknown} act @param {object} more
 */
export function action(label, act, more = {}) {
  /** @param {import("react").MouseEvent<HTMLElement>} event */
  const onClick = ({ detail: clicks, currentTarget }) => {
    if (clicks) currentTarget.blur();
    if (clicks <= 1) act();
  };
  return button(label, onClick, more);
}

/** It may appear under the pointer in the middle of a double click, too. @param {string} label @param {object} more */
export function submit(label, more = {}) {
  /** @param {import("react").MouseEvent} event */
  const onClick = (event) => event.detail > 1 && event.preventDefault();
  return h(Button, { type: "submit", size: "sm", onClick, ...more }, label);
}

/** @param {string} text @param {string} tone */
export function badge(text, tone = "outline") {
  return h(Badge, { tone, className: "pools-badge" }, text);
}

/** @param {Child[]} children */
export function row(...children) {
  return h("div", { className: "pools-row" }, ...children);
}

/** @param {{ label: string, checked: boolean, onChange: (checked: boolean) => void }} props */
export function Switch({ label, checked, onChange }) {
  const id = useId();
  return h(
    "span",
    { className: "pools-switch" },
    h(Checkbox, { id, checked, onCheckedChange: onChange }),
    h("label", { htmlFor: id }, label),
  );
}

/**
 * The browser's own list, since Hermes' has no name for a screen reader and cannot jump to one of 200 pools by typing.
 * @param {{ label: string, value: string, options: [string, string][], onChange: (value: string) => void,
 *   autoFocus?: boolean }} props
 */
export function Choice({ label, value, options, onChange, autoFocus }) {
  const id = useId();
  /** @param {import("react").ChangeEvent<HTMLSelectElement>} event */
  const change = (event) => onChange(event.target.value);
  return h(
    "span",
    { className: "pools-choice" },
    h("label", { htmlFor: id }, label),
    h(
      "select",
      { id, value, autoFocus, onChange: change },
      options.map(([each, title]) => h("option", { key: each, value: each }, title)),
    ),
  );
}

/** @param {{ label: string, titles: Record<string, string>, current: string, onChoose: (key: string) => void }} props */
export function Tabs({ label, titles, current, onChoose }) {
  const buttons = Object.entries(titles).map(([key, title]) =>
    h(
      TabsTrigger,
      { key, active: key === current, "aria-current": key === current, onClick: () => onChoose(key) },
      title,
    ),
  );
  return h(TabsList, { role: "navigation", "aria-label": label, className: "pools-tabs" }, buttons);
}

/**
 * Where the page that is shown starts. It is the first one again for another list, or once the list is too short.
 * @param {number} total @param {string} list
 * @returns {[number, (offset: number) => void]}
 */
export function useOffset(total, list = "") {
  const [page, setPage] = useState({ list, offset: 0 });
  return [page.list === list && page.offset < total ? page.offset : 0, (offset) => setPage({ list, offset })];
}

/** @param {{ offset: number, hasMore: boolean, total?: number, onChange: (offset: number) => void }} props */
export function Pages({ offset, hasMore, total, onChange }) {
  if (!offset && !hasMore) return null;
  const last = Math.min(offset + PAGE_SIZE, total ?? Infinity);
  const range = last > offset && total ? `${number(offset + 1)} to ${number(last)} of ${number(total)}` : "";
  return row(
    button("Previous", () => onChange(Math.max(0, offset - PAGE_SIZE)), { disabled: !offset }),
    h("span", { className: "pools-quiet" }, range),
    button("Next", () => onChange(offset + PAGE_SIZE), { disabled: !hasMore }),
  );
}
