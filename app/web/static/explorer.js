// A parse tree under its curve. Pointing at a part, or moving to it with the arrow keys, lights it on the curve.

import { hint, html, percent, show, svg } from "./dom.js";
import { colour, fitting, pathOf } from "./shapes.js";

const MOST_LEVELS = 9;
// Where nothing sticks out, the first level with this many parts gives the colours.
const COLOURED_PARTS = 4;

export function explorer(curve, parse) {
  const fit = fitting(parse.restored ?? curve.points);
  const points = curve.points.map(fit);
  const levels = levelsOf(parse.tree);
  const names = new Set(parse.parts.filter((part) => part.protrudes).map((part) => part.name));
  const named = levels.flat().filter((part) => names.has(part.symbol));
  const coloured = named.length ? named : (levels.find((level) => level.length >= COLOURED_PARTS) ?? levels.at(-1));
  const lit = svg("path", { class: "lit" });
  const words = html("p", { class: "hint", "aria-live": "polite" }, "Point at a part of the tree, or use the arrow keys in it, to light it on the curve.");
  const typicality = new Map(parse.parts.map((part) => [`${part.start} ${part.end}`, part.typicality]));
  let current = levels[0][0];

  // A part that ends where it starts is all of a closed curve, or else a single point.
  const along = ({ start, end, whole }) => {
    const count = (end - start + points.length) % points.length || (whole ? points.length : 0);
    return Array.from({ length: count + 1 }, (_, step) => points[(start + step) % points.length]);
  };

  function light(part) {
    current.element.classList.remove("lit");
    current = part;
    part.element.classList.add("lit");
    lit.setAttribute("d", pathOf(along(part)));
    lit.setAttribute("color", part.colour);
    const share = typicality.get(`${part.start} ${part.end}`);
    show(words, `${part.symbol}: points ${part.start} to ${part.end}.`, share !== undefined && ` Typicality ${percent(share)}.`);
  }

  function keydown(event) {
    const row = levels[current.depth];
    const at = row.indexOf(current);
    const moves = { ArrowUp: current.parent, ArrowDown: current.children[0], ArrowLeft: row[at - 1], ArrowRight: row[at + 1] };
    if (!(event.key in moves)) return;
    event.preventDefault();
    light(moves[event.key] ?? current);
  }

  function branch(part) {
    part.colour = coloured.includes(part) ? colour(coloured.indexOf(part)) : (part.parent?.colour ?? "#7b8794");
    part.whole = part.depth === 0 || (part.parent.whole && part.parent.children.length === 1);
    const caption = part.size >= levels[0][0].size / 12 && part.symbol;
    part.element = html("div", { class: "part", style: `--colour: ${part.colour}`, pointerenter: () => light(part) }, caption);
    return html("div", { style: `flex: ${part.size} 1 0` }, part.element, html("div", { class: "branches" }, part.children.map(branch)));
  }

  const label = "The parse tree. The arrow keys move among its parts.";
  const tree = html("div", { class: "tree", role: "application", "aria-label": label, tabindex: 0, keydown, focus: () => light(current) }, branch(current));
  const drawing = svg(
    "svg",
    { class: "parsed", viewBox: "0 0 100 100", role: "img", "aria-label": "The curve, coloured by its parts" },
    parse.restored && svg("path", { class: "restored", d: `${pathOf(parse.restored.map(fit))}Z` }),
    curve.closed && svg("path", { class: "body", d: pathOf(points) }),
    svg("path", { d: pathOf(along(levels[0][0])), stroke: "#7b8794" }),
    coloured.map((part) => svg("path", { d: pathOf(along(part)), stroke: part.colour })),
    lit,
    Object.entries(parse.landmarks).map(([name, place]) => landmark(name, fit(place))),
  );
  const facts = [
    `log-likelihood ${parse.log_likelihood.toFixed(1)}`,
    parse.mirrored && "as a mirror image",
    parse.restored && `${percent(parse.missing)} missing`,
    ...Object.entries(parse.counts).map(([kind, count]) => `${kind} × ${count}`),
  ].filter(Boolean).join(", ");
  return [html("p", {}, parse.label && [html("strong", {}, parse.label), ", "], facts), drawing, tree, words];
}

function landmark(name, [x, y]) {
  return [svg("path", { class: "mark", d: `M${x} ${y}h0` }), svg("text", { x: x + 2.5, y: y + 1.2, "font-size": 3.6 }, name)];
}

// The parts level by level, each with its parent and the number of smallest parts under it.
function levelsOf(tree) {
  const levels = [];
  const visit = (node, parent, depth) => {
    const part = { ...node, parent, depth };
    (levels[depth] ??= []).push(part);
    part.children = depth + 1 < MOST_LEVELS ? node.children.map((child) => visit(child, part, depth + 1)) : [];
    part.size = part.children.reduce((sum, child) => sum + child.size, 0) || 1;
    return part;
  };
  visit(tree, null, 0);
  return levels;
}
