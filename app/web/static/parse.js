import { chosenDataset } from "./datasets.js";
import { $, fileNotes, show } from "./dom.js";
import { explorer } from "./explorer.js";
import { attempt, downloads, resultOf } from "./tasks.js";
import { borrowing, dropZone, formOf, readOptions } from "./uploads.js";

const CURVES_LISTED = 200;
const picker = $("#parse-curves");

export const suits = (grammar) => grammar.kind === "shape";

const firstCurves = async (task, dataset) =>
  (await task.json(`datasets/${dataset.id}/curves`, { query: { limit: CURVES_LISTED } })).curves;

export async function open(task, grammar, view) {
  const path = `grammars/${grammar.id}/parse`;

  // `body` asks for the parses of all the curves, which may be more than are listed.
  async function list(first, curves, body, notes) {
    const everyParse = async (later, format) => resultOf(await later.job(path, { body }))(later, format);
    const showChosen = async (next) => {
      const curve = curves[picker.selectedIndex];
      const { results } = await next.json(path, { body: { curves: [curve] } });
      show(view, fileNotes(notes), explorer(curve, results[0]), downloads("parses", ["csv", "tps", "json"], everyParse, "Download every curve's corresponding points"), downloads("measures", ["parts"], everyParse, "Download every curve's part measures"));
    };
    show(picker, curves.map((curve, index) => new Option(curve.name ?? `Curve ${index + 1}`)));
    picker.onchange = () => attempt(view, "Parsing", showChosen);
    await showChosen(first);
  }

  dropZone($("#parse-drop"), (files) =>
    attempt(view, "Reading", (next) =>
      borrowing(next, files, "curves", async (dataset) =>
        list(next, await firstCurves(next, dataset), formOf(files, readOptions()), dataset))));

  const dataset = chosenDataset();
  const own = dataset?.kind === "curves" && !grammar.example ? await firstCurves(task, dataset) : [];
  if (own[0]?.closed === grammar.closed) return list(task, own, { dataset_id: dataset.id });
  const { curves } = await task.json(`grammars/${grammar.id}/samples`, { query: { count: 12, seed: 0 } });
  return list(task, curves, { curves });
}
