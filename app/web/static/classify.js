import { chosenDataset } from "./datasets.js";
import { $, fileNotes, hint, html, percent, show, table } from "./dom.js";
import { labelColour, pathOf, thumbnail } from "./shapes.js";
import { attempt, downloads, resultOf } from "./tasks.js";
import { borrowing, dropZone, formOf, readOptions } from "./uploads.js";

const ROWS_SHOWN = 200;
const pad = $("#pad");

export const suits = () => true;

export function open(_, grammar, view) {
  const path = `grammars/${grammar.id}/classify`;
  const kind = grammar.kind === "keypoint" ? "images" : "curves";

  // `body` asks for the labels, and `dataset` has the outlines to show beside them.
  async function classify(task, dataset, body = { dataset_id: dataset.id }) {
    const job = await task.job(path, { body });
    const answer = JSON.parse(await (await resultOf(job)(task, "json")).text());
    // If the grammar refused some outlines, the rest no longer line up with the dataset's.
    const aligned = dataset?.kind === "curves" && dataset.count === answer.results.length;
    const { curves } = aligned ? await task.json(`datasets/${dataset.id}/curves`, { query: { limit: ROWS_SHOWN } }) : {};
    show(view, fileNotes(answer), answers(grammar, answer.results, curves), downloads("labels", ["csv", "json"], resultOf(job)));
  }

  dropZone($("#classify-drop"), (files) =>
    attempt(view, "Classifying", (task) => {
      const form = formOf(files, readOptions());
      return kind === "images" ? classify(task, null, form) : borrowing(task, files, kind, (dataset) => classify(task, dataset, form));
    }));

  $("#classify-dataset").onclick = () =>
    attempt(view, "Classifying", (task) => (chosenDataset() ? classify(task, chosenDataset()) : "Add a dataset in step 1 first."));

  pad.toggleAttribute("hidden", kind === "images");
  sketching(grammar.closed, (points) =>
    attempt(view, "Classifying", async (task) => {
      const curves = [{ name: "Your drawing", points, closed: grammar.closed }];
      show(view, answers(grammar, (await task.json(path, { body: { curves } })).results, curves));
    }));
}

function answers(grammar, results, curves = []) {
  const rows = results.slice(0, ROWS_SHOWN).map((result, index) => {
    const [, second] = Object.entries(result.probabilities).sort((a, b) => b[1] - a[1]);
    const notes = [result.unusual && "Unlike the examples", second?.[1] >= 0.01 && `or ${second[0]}, ${percent(second[1])}`, result.mirrored && "mirrored"];
    return [
      curves[index] && thumbnail(curves[index], labelColour(result.label, grammar.labels)),
      result.name ?? String(index + 1),
      html("strong", {}, result.label ?? "No label"),
      percent(result.confidence),
      hint(notes.filter(Boolean).join(" · ")),
    ];
  });
  const more = results.length > ROWS_SHOWN && `The first ${ROWS_SHOWN} of ${results.length}. The download has them all.`;
  return table(["", "Name", "Label", "Confidence", "Notes"], rows, more);
}

function sketching(closed, take) {
  const line = $("path", pad);
  let points = null;
  const extend = ({ clientX, clientY }) => {
    if (!points) return;
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(pad.getScreenCTM().inverse());
    points.push([x, y]);
    line.setAttribute("d", pathOf(points));
  };
  line.removeAttribute("d");
  pad.onpointerdown = (event) => {
    pad.setPointerCapture(event.pointerId);
    points = [];
    extend(event);
  };
  pad.onpointermove = extend;
  pad.onpointerup = pad.onpointercancel = () => {
    if (points?.length > 3) {
      line.setAttribute("d", pathOf(points) + (closed ? "Z" : ""));
      take(points);
    } else {
      line.removeAttribute("d");
    }
    points = null;
  };
}
