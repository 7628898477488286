// Step 1: the examples to learn from.

import * as api from "./api.js";
import { $, counted, fileNotes, hint, html, picture, show } from "./dom.js";
import { gallery } from "./shapes.js";
import { attempt, downloads } from "./tasks.js";
import { dropZone, upload } from "./uploads.js";

const CURVES_AT_ONCE = 200;
const PHOTOGRAPHS_SHOWN = 16;
const picker = $("#datasets");

export let datasets = [];

export const chosenDataset = () => datasets.find(({ id }) => id === picker.value);

export const datasetTitle = ({ name, id, kind, count }) =>
  `${name ?? id} (${counted(count, kind === "images" ? "photograph" : "outline")})`;

export async function loadDatasets(task, id = picker.value) {
  datasets = (await task.json("datasets", { query: { limit: 100 } })).items;
  show(picker, datasets.map((dataset) => new Option(datasetTitle(dataset), dataset.id, false, dataset.id === id)));
  $("#dataset").hidden = !datasets.length;
  $("#example").classList.toggle("primary", !datasets.length);
  await showChosen(task);
}

async function showChosen(task) {
  dispatchEvent(new Event("dataset-chosen"));
  show($("#dataset-view"));
  if (!chosenDataset()) return;
  const dataset = await task.json(`datasets/${picker.value}`);
  const content = await (dataset.kind === "images" ? photographs(task, dataset) : outlines(task, dataset, 0));
  show($("#dataset-view"), fileNotes(dataset), content);
}

async function outlines(task, dataset, offset) {
  const path = `datasets/${dataset.id}/curves`;
  const { curves } = await task.json(path, { query: { limit: CURVES_AT_ONCE, offset } });
  const end = offset + curves.length;
  const turn = ({ target }) =>
    attempt(target, "Loading", async (next) => {
      show($("#dataset-view"), fileNotes(dataset), await outlines(next, dataset, end % dataset.count));
      $("#next-outlines").focus();
    });
  const next = html("button", { type: "button", id: "next-outlines", class: "link", click: turn }, end < dataset.count ? "Next" : "First");
  return [
    gallery(curves, Object.keys(dataset.labels), dataset.labels),
    curves.length < dataset.count && html("div", { class: "row" }, hint(`${offset + 1} to ${end} of ${dataset.count}`), next),
    downloads("outlines", ["csv", "tps", "svg", "json"], (later, format) => later.blob(path, { query: { format } })),
  ];
}

async function photographs(task, dataset) {
  const shown = Math.min(dataset.count, PHOTOGRAPHS_SHOWN);
  const pictures = [];
  for (let at = 0; at < shown; at++) {
    const index = Math.floor((at * dataset.count) / shown);
    pictures.push(picture(await task.blob(`datasets/${dataset.id}/images/${index}`), `Photograph ${index + 1}`));
  }
  const labels = Object.entries(dataset.labels).map(([label, count]) => `${label} ${count}`);
  return [html("div", { class: "gallery" }, pictures), labels.length > 0 && hint(labels.join(" · "))];
}

dropZone($("#data-drop"), (files) =>
  attempt(picker, `Reading ${counted(files.length, "file")}`, async (task) => {
    const tops = new Set(files.map(([path]) => path.split("/")[0]));
    const name = [...tops][0].slice(0, 150) + (tops.size > 1 ? ` and ${tops.size - 1} more` : "");
    await loadDatasets(task, (await upload(task, files, { name, kind: $("#reading").elements.kind.value })).id);
  }));

$("#example").onclick = () =>
  attempt(picker, "Making the examples", async (task) => {
    const { curves } = await task.json("examples/curves", { query: { per_label: 8 } });
    await loadDatasets(task, (await task.json("datasets", { body: { name: "Example leaves", curves } })).id);
  });

$("#delete-dataset").onclick = () =>
  confirm(`Delete ${datasetTitle(chosenDataset())}?`) &&
  attempt(picker, "Deleting", async (task) => {
    await api.request(`datasets/${picker.value}`, { method: "DELETE" });
    await loadDatasets(task);
  });

picker.onchange = () => attempt(picker, "Loading", showChosen);
