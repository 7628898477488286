import { $, counted, hint, percent, picture, show, table, valuesOf } from "./dom.js";
import { attempt, downloads, resultOf } from "./tasks.js";
import { dropZone, formOf } from "./uploads.js";

const options = $("#detect-options");

export const suits = () => true;

export function open(_, grammar, view) {
  let photograph;
  let seed = 0;

  async function detect(task, file) {
    photograph = file;
    show(view);
    // As a job, the photograph is searched once for the answer, the overlay and every download.
    const job = await task.job(`grammars/${grammar.id}/detect`, { body: formOf([file]), query: valuesOf(options) });
    const { predictions } = await task.json(`jobs/${job.id}/result`);
    const found = `${counted(predictions.length, "object")} found`;
    const overlay = picture(await resultOf(job)(task, "svg"), `The photograph, with ${found}`, { class: "sheet" });
    const rows = predictions.map((p) => [p.class, percent(p.confidence), `${Math.round(p.x)}, ${Math.round(p.y)}`, `${Math.round(p.width)} × ${Math.round(p.height)}`]);
    show(
      view,
      overlay,
      rows.length ? table(["Label", "Confidence", "Centre", "Size"], rows, found) : hint("Nothing was found. Try a lower confidence, or any angle."),
      downloads("detections", ["json", "coco", "svg", "png"], resultOf(job)),
    );
  }

  const search = (file) => attempt(view, "Searching", (task) => detect(task, file));
  dropZone($("#detect-drop"), ([file]) => search(file), { multiple: false });
  options.onchange = () => photograph && search(photograph);
  options.onsubmit = (event) => event.preventDefault();
  $("#example-photograph").onclick = () =>
    attempt(view, "Searching", async (task) => detect(task, ["example.jpg", await task.blob("examples/photograph", { query: { seed: seed++ } })]));
}
