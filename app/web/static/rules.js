import { hint, html, picture, show } from "./dom.js";
import { downloads } from "./tasks.js";

export const suits = () => true;

export async function open(task, grammar, view) {
  const drawing = await task.blob(`grammars/${grammar.id}/drawing`);
  const words =
    grammar.kind === "keypoint"
      ? "The AND-OR graph: a choice among aspects, each made of triplets of keypoints."
      : "The rules as shapes. Each cuts a part into two smaller ones, and parts that are used again are marked.";
  const sheet = html("div", { class: "scroll", tabindex: 0 }, picture(drawing, words, { class: "sheet" }));
  show(view, hint(words), sheet, downloads("rules", ["svg"], () => drawing));
}
