// Buttons, lists and choices, each with a name that a screen reader can say.
import { amend, linkTo, usePlace } from "../address.js";
import { Badge, Button, Checkbox, h, TabsList, TabsTrigger, useId } from "../sdk.js";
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

/** @param {Child[]} children */
export function stack(...children) {
  return h("div", { className: "pools-stack" }, ...children);
}

/** @param {string} label @param {Child[]} items */
export function list(label, items) {
  return items.length > 0 && h("ul", { className: "pools-list", "aria-label": label }, items);
}

/** It can take the focus when the row before it goes. @param {Child[]} children */
export function listItem(...children) {
  return h("li", { className: "pools-stack pools-tight", tabIndex: -1 }, ...children);
}

/** @param {string} label @param {Place} place */
export function link(label, place) {
  return h("a", { href: linkTo(place) }, label);
}

/** @param {Child[]} children */
export function quiet(...children) {
  return h("p", { className: "pools-quiet" }, ...children);
}

/** @param {Child[]} children */
export function warning(...children) {
  return h("p", { className: "pools-warning" }, ...children);
}

/** @param {string} text */
export function entryText(text) {
  return h("p", { className: "pools-text", dir: "auto" }, text);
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
 * The options of a choice among names.
 * @param {string[]} names @param {string} [none] The title of a first option that stands for none of them.
 * @returns {[string, string][]}
 */
export function named(names, none) {
  return [...(none ? [""] : []), ...names].map((name) => [name, name || (none ?? "")]);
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

/** Where the page that the address names starts. */
export function useOffset() {
  const page = Number(usePlace().page);
  return Number.isInteger(page) && page > 1 && page < 1e6 ? (page - 1) * PAGE_SIZE : 0;
}

/** One page of a list that is all here: the last one, if the list has become too short. @template Item @param {Item[]} items */
export function usePageOf(items) {
  const offset = Math.min(useOffset(), Math.floor(Math.max(0, items.length - 1) / PAGE_SIZE) * PAGE_SIZE);
  return { shown: items.slice(offset, offset + PAGE_SIZE), offset, total: items.length };
}

/** @param {{ offset: number, total?: number, hasMore?: boolean }} props A list of unknown length gives `hasMore`. */
export function Pages({ offset, total = 0, hasMore = offset + PAGE_SIZE < total }) {
  if (!offset && !hasMore) return null;
  const range = `${number(offset + 1)} to ${number(Math.min(offset + PAGE_SIZE, total))} of ${number(total)}`;
  const page = offset / PAGE_SIZE + 1;
  /** @param {number} next */
  const turnTo = (next) => amend({ page: next > 1 ? String(next) : "", entry: "" });
  return row(
    button("Previous", () => turnTo(page - 1), { disabled: !offset }),
    quiet(total ? range : `Page ${page}`),
    button("Next", () => turnTo(page + 1), { disabled: !hasMore }),
  );
}
