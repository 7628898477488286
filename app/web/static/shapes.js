// Outlines as SVG. They are moved to a box of their own first, since a browser draws in single precision.

import { counted, html, svg } from "./dom.js";

const PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7a5195", "#8c8c3a"];

export const colour = (index) => PALETTE[Math.max(index, 0) % PALETTE.length];

export const labelColour = (label, labels) => colour(labels.toSorted().indexOf(label));

export const pathOf = (points) => `M${points.map(([x, y]) => `${x.toFixed(2)} ${y.toFixed(2)}`).join("L")}`;

export const extent = (values) => [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];

// A function that takes a point into the middle of a 100 by 100 box.
export function fitting(points) {
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => extent(points.map((point) => point[axis])));
  const zoom = 90 / (Math.max(right - left, bottom - top) || 1);
  return ([x, y]) => [50 + zoom * (x - (left + right) / 2), 50 + zoom * (y - (top + bottom) / 2)];
}

export function thumbnail(curve, color) {
  const stride = Math.ceil(curve.points.length / 600);
  const points = curve.points.filter((_, index) => index % stride === 0).map(fitting(curve.points));
  const open = curve.closed === false;
  const path = svg("path", { d: pathOf(points) + (open ? "" : "Z"), class: open ? "outline open" : "outline" });
  return svg("svg", { viewBox: "0 0 100 100", role: "img", color }, svg("title", {}, curve.name ?? curve.label ?? "An outline"), path);
}

// The curves under a heading for each label. `counts` says how many each label has in all.
export function gallery(curves, labels, counts = {}) {
  const groups = [...Map.groupBy(curves, (curve) => curve.label ?? null)].map(([label, members]) => {
    const count = Object.hasOwn(counts, label) && html("span", { class: "hint" }, ` ${counted(counts[label], "outline")}`);
    const cells = members.map((curve) => thumbnail(curve, labelColour(label, labels)));
    return html("div", {}, label !== null && html("h3", {}, label, count), html("div", { class: "gallery" }, cells));
  });
  return html("div", { class: "groups" }, groups);
}
