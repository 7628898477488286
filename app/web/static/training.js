// Step 2: training, with its likelihood plot.

import { chosenDataset, datasets, datasetTitle } from "./datasets.js";
import { $, show, svg } from "./dom.js";
import { loadGrammars } from "./grammars.js";
import { extent, labelColour, pathOf } from "./shapes.js";
import { attempt } from "./tasks.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [48, 470, 22, 104];
const button = $("#train");
let training = false;

function plot(history = []) {
  const series = history.filter(({ log_likelihood }) => log_likelihood.length);
  if (!series.length) return;
  const rounds = Math.max(2, ...series.map(({ log_likelihood }) => log_likelihood.length));
  const [low, high] = extent(series.flatMap(({ log_likelihood }) => log_likelihood));
  const place = (value, round) => [LEFT + ((RIGHT - LEFT) * round) / (rounds - 1), BOTTOM - ((BOTTOM - TOP) * (value - low)) / (high - low || 1)];
  const labels = Object.keys(chosenDataset()?.labels ?? {});
  const lines = series.map(({ label, log_likelihood }) =>
    svg("path", { d: `${pathOf(log_likelihood.map(place))}h0`, stroke: labelColour(label, labels) }, svg("title", {}, label)));
  const text = (x, y, anchor, words) => svg("text", { x, y, "text-anchor": anchor }, words);
  const chart = svg(
    "svg",
    { viewBox: "0 0 480 126", role: "img", "aria-label": `Log-likelihood from ${low.toFixed(1)} to ${high.toFixed(1)}` },
    svg("path", { d: `M${LEFT} ${TOP - 4}V${BOTTOM + 4}H${RIGHT}`, stroke: "#d9dfe5" }),
    text(LEFT, 11, "start", "Log-likelihood of each label's examples"),
    [high, low].map((value) => text(LEFT - 6, place(value, 0)[1] + 4, "end", value.toFixed(high - low < 10 ? 1 : 0))),
    text(LEFT, 122, "start", "round 1"),
    text(RIGHT, 122, "end", `round ${rounds}`),
    lines,
  );
  show($("#plot"), chart);
}

function offerOptions() {
  const dataset = chosenDataset();
  const backgrounds = datasets.filter((other) => other.kind === "images" && other !== dataset);
  button.disabled = training || !dataset;
  $("#search-option").hidden = dataset?.kind === "images";
  $("#backgrounds-option").hidden = !backgrounds.length;
  show($("#backgrounds"), new Option("None", ""), backgrounds.map((other) => new Option(datasetTitle(other), other.id)));
}

async function train(task) {
  const { id, name, kind } = chosenDataset();
  const body = {
    dataset_id: id,
    name,
    ...($("#backgrounds").value && { background_dataset_id: $("#backgrounds").value }),
    ...(kind === "curves" && $("#search").checked && { structure: "search" }),
  };
  const started = performance.now();
  show($("#plot"));
  const job = await task.job("grammars/train", { body }, ({ progress }) => plot(progress.history));
  const seconds = (performance.now() - started) / 1000;
  await loadGrammars(task, job.result.grammar_id);
  return `Trained in ${seconds.toFixed(1)} s. The grammar is ready in step 3.`;
}

$("#train-form").onsubmit = async (event) => {
  event.preventDefault();
  training = button.disabled = true;
  await attempt(button, "Starting", train);
  training = false;
  button.disabled = !chosenDataset();
};

addEventListener("dataset-chosen", offerOptions);
