// Work that a part of the page waits for. Its progress and its errors appear in that part.

import * as api from "./api.js";
import { $, hint, html, show } from "./dom.js";

const running = new WeakMap();

class Canceled extends Error {}

// Runs `work` in the area that holds `element`. Newer work there replaces older, whose answer would be stale.
export async function attempt(element, message, work) {
  const area = element.closest(".area");
  const status = $(":scope > .status", area) ?? area;
  const controller = new AbortController();
  running.get(area)?.abort();
  running.set(area, controller);
  const task = new Task(status, message, controller.signal);
  area.ariaBusy = "true";
  let outcome;
  try {
    outcome = await work(task);
    outcome = typeof outcome === "string" && html("p", { class: "hint", role: "status" }, outcome);
  } catch (error) {
    const sentence = error.message.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1));
    outcome = html("p", error instanceof Canceled ? { class: "hint", role: "status" } : { class: "error", role: "alert" }, sentence);
  }
  if (controller.signal.aborted) return;
  show(status, outcome);
  area.ariaBusy = null;
}

class Task {
  constructor(status, message, signal) {
    this.signal = signal;
    this.bar = html("progress", { "aria-label": message });
    this.words = hint(message);
    this.row = html("div", { class: "row working" }, this.bar, this.words);
    show(status, this.row);
  }

  json = (path, options) => api.json(path, { ...options, signal: this.signal });

  blob = (path, options) => api.blob(path, { ...options, signal: this.signal });

  // Makes a job and gives it once it has succeeded. `watch` sees each of its states.
  async job(path, options, watch = () => {}) {
    let job = await this.json(path, { ...options, headers: { Prefer: "respond-async" } });
    const cancel = () => api.request(`jobs/${job.id}/cancel`, { method: "POST" }).catch((error) => show(this.words, error.message));
    this.bar.after(html("button", { type: "button", click: cancel }, "Cancel"));
    this.signal.addEventListener("abort", () => api.isOver(job) || cancel());
    for await (job of api.states(job, this.signal)) {
      this.bar.value = job.progress.fraction;
      show(this.words, job.progress.message || "Waiting for a worker");
      watch(job);
    }
    if (job.status === "canceled") throw new Canceled("Canceled.");
    if (job.status === "failed") throw new Error(job.error);
    return job;
  }
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// A button for each format. `fetchAs(task, format)` gives the file.
export function downloads(name, formats, fetchAs, lead = "Download") {
  const button = (format) => {
    const shown = (format === "parts" ? "csv" : format).toUpperCase();
    const click = ({ target }) =>
      attempt(target, "Preparing the file", async (task) =>
        save(await fetchAs(task, format), `${name}.${{ coco: "coco.json", parts: "parts.csv" }[format] ?? format}`));
    return html("button", { type: "button", class: "link", "aria-label": `${lead} as ${shown}`, click }, shown);
  };
  return html("div", { class: "row" }, hint(lead), formats.map(button));
}

export const resultOf = (job) => (task, format) => task.blob(`jobs/${job.id}/result`, { query: { format } });
