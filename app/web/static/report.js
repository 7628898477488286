import { counted, hint, html, percent, show, table } from "./dom.js";
import { downloads } from "./tasks.js";

export const suits = (grammar) => grammar.kind === "shape" && grammar.labels.length > 1;

export async function open(task, grammar, view) {
  const path = `grammars/${grammar.id}/report`;
  const report = await task.json(path);
  const checked = report.cross_validation;
  const warnings = (report.warnings ?? []).map(({ reason }) => html("p", {}, `Warning: ${reason}.`));
  if (!checked) return show(view, ...warnings, hint("Accuracy is measured in training, when each label has at least two outlines."));
  show(
    view,
    html("p", {}, html("span", { class: "figure" }, percent(checked.accuracy)), ` of ${counted(checked.curves, "outline")} get their own label when they are held out.`),
    checked.interval && hint(`The 95% interval is ${checked.interval.map(percent).join(" to ")}, and chance is ${percent(checked.chance)}.`),
    ...warnings,
    confusion(checked.confusion, grammar.labels),
    suspects(report.mislabels, "These may have the wrong label."),
    suspects(report.outliers, "These are unlike the rest of their label."),
    downloads("report", ["json"], (later) => later.blob(path)),
  );
}

function confusion(counts, labels) {
  const rows = Object.entries(counts).map(([given, answers]) => {
    const row = new Map(Object.entries(answers));
    const total = [...row.values()].reduce((a, b) => a + b, 0);
    const cells = labels.map((label) => {
      const count = row.get(label) ?? 0;
      const shade = `rgb(${label === given ? "0 158 115" : "213 94 0"} / ${count && 0.12 + (0.4 * count) / total})`;
      return html("td", { style: `background: ${shade}` }, count ? String(count) : "·");
    });
    return [html("th", { scope: "row" }, given), ...cells];
  });
  const result = table(["", ...labels], rows, "Each row is a given label, and each column the grammar's answer.");
  result.classList.add("confusion");
  return result;
}

function suspects(curves = [], caption) {
  const rows = curves.map((curve) => [curve.name ?? `Outline ${curve.index + 1}`, curve.label, curve.predicted, percent(curve.confidence)]);
  return rows.length > 0 && table(["Outline", "Given", "Answer", "Confidence"], rows, caption);
}
