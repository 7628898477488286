// Elements are built here from nodes and text, never from markup, so that a user's names stay text.

const REASONS_SHOWN = 500;

export const $ = (selector, within = document) => within.querySelector(selector);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter(Boolean);

export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const show = (element, ...children) => element.replaceChildren(...present(children));

export const hint = (text) => html("p", { class: "hint" }, text);

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const percent = (share) => `${+(100 * share).toFixed(1)}%`;

export function table(headings, rows, caption) {
  const head = html("tr", {}, headings.map((heading) => html("th", { scope: "col" }, heading)));
  const body = rows.map((row) => html("tr", {}, row.map((cell) => (cell?.matches?.("td, th") ? cell : html("td", {}, cell)))));
  const whole = html("table", {}, caption && html("caption", {}, caption), html("thead", {}, head), html("tbody", {}, body));
  return html("div", { class: "scroll", tabindex: 0 }, whole);
}

function reasons(entries, title) {
  const items = entries.slice(0, REASONS_SHOWN).map(({ name, reason }) => html("li", {}, html("strong", {}, name), `: ${reason}`));
  const more = entries.length > REASONS_SHOWN && html("li", {}, `and ${counted(entries.length - REASONS_SHOWN, "other")}`);
  return entries.length > 0 && html("details", { class: "skipped" }, html("summary", {}, title), html("ul", {}, items, more));
}

// What an answer says happened to the files that it came from.
export function fileNotes({ skipped = [], warnings = [], counts = {} } = {}) {
  const tally = Object.entries(counts).map(([what, count]) => `${what} ${count.toLocaleString("en")}`);
  return [
    reasons(skipped, `${counted(skipped.length, "thing")} left out`),
    reasons(warnings, counted(warnings.length, "warning")),
    tally.length > 0 && hint(`Not taken for specimens: ${tally.join(", ")}.`),
  ];
}

export function picture(blob, alt, attributes = {}) {
  const src = URL.createObjectURL(blob);
  return html("img", { src, alt, load: () => URL.revokeObjectURL(src), ...attributes });
}

// The fields of a form that are not empty.
export const valuesOf = (form) => Object.fromEntries([...new FormData(form)].filter(([, value]) => value !== ""));
