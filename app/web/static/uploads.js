// Files from drops and dialogs, as [path, File] pairs, and the requests that carry them.

import * as api from "./api.js";
import { $, html, valuesOf } from "./dom.js";

export function choose(take, { folder = false, multiple = true } = {}) {
  const input = html("input", { type: "file", ...(multiple && { multiple: "" }), ...(folder && { webkitdirectory: "" }) });
  input.onchange = () => input.files.length && take([...input.files].map((file) => [file.webkitRelativePath || file.name, file]));
  input.click();
}

export function dropZone(zone, take, { multiple = true } = {}) {
  for (const button of zone.querySelectorAll("[data-choose]")) {
    button.onclick = () => choose(take, { folder: button.dataset.choose === "folder", multiple });
  }
  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = async ({ dataTransfer }) => {
    zone.classList.remove("over");
    const items = [...dataTransfer.items].filter((item) => item.kind === "file");
    const files = (await Promise.all(items.map(filesOf))).flat();
    if (files.length) take(files);
  };
}

function filesOf(item) {
  const entry = item.webkitGetAsEntry();
  return entry?.isDirectory ? walk(entry) : [[item.getAsFile().name, item.getAsFile()]];
}

async function walk(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise(entry.file.bind(entry))]];
  const reader = entry.createReader();
  const entries = [];
  // A folder is listed a batch at a time.
  for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length; ) entries.push(...batch);
  entries.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  return (await Promise.all(entries.map(walk))).flat();
}

export function formOf(files, fields = {}) {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.append(name, value);
  for (const [path, file] of files) form.append("file", file, path);
  return form;
}

export function readOptions() {
  const { kind, ...options } = valuesOf($("#reading"));
  return options;
}

export const upload = (task, files, fields) => task.json("datasets", { body: formOf(files, { ...readOptions(), ...fields }) });

// The service reads files into a dataset, which is deleted once `use` is done with it.
export async function borrowing(task, files, kind, use) {
  const dataset = await upload(task, files, { kind });
  try {
    return await use(dataset);
  } finally {
    // If a job still holds it, it stays in the list of datasets, where it can be deleted.
    await api.request(`datasets/${dataset.id}`, { method: "DELETE" }).catch(console.warn);
  }
}
