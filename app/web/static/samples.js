import { $, show } from "./dom.js";
import { gallery } from "./shapes.js";
import { attempt, downloads } from "./tasks.js";

export const suits = (grammar) => grammar.kind === "shape";

export async function open(task, grammar, view, seed = 0) {
  $("#resample").onclick = () => attempt(view, "Drawing", (next) => open(next, grammar, view, seed + 1));
  const path = `grammars/${grammar.id}/samples`;
  const query = { seed, count: Math.min(Math.max(7 * grammar.labels.length, 21), 210) };
  const { curves } = await task.json(path, { query });
  curves.sort((a, b) => grammar.labels.indexOf(a.label) - grammar.labels.indexOf(b.label));
  show(
    view,
    gallery(curves, grammar.labels),
    downloads("samples", ["csv", "tps", "svg", "json"], (later, format) => later.blob(path, { query: { ...query, format } })),
  );
}
