// Step 3: the choice of a grammar, and the tabs that use it.

import * as api from "./api.js";
import * as classify from "./classify.js";
import * as detect from "./detect.js";
import { $, counted, html, show } from "./dom.js";
import * as parse from "./parse.js";
import * as report from "./report.js";
import * as rules from "./rules.js";
import * as samples from "./samples.js";
import { attempt, save } from "./tasks.js";
import { choose } from "./uploads.js";

// Each has `suits(grammar)`, and `open(task, grammar, view)`, which is called once for each grammar.
const PANELS = { samples, report, parse, classify, detect, rules };
const picker = $("#grammars");
const opened = new Set();
let grammar;
let current = "samples";

export async function loadGrammars(task, id = picker.value) {
  const { items } = await task.json("grammars", { query: { limit: 100 } });
  const title = (item) => (item.example ? `Example: ${item.id}` : `${item.name ?? item.id} (${new Date(item.created_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })})`);
  show(picker, items.toSorted((a, b) => !!a.example - !!b.example).map((item) => new Option(title(item), item.id, false, item.id === id)));
  await showChosen(task);
}

async function showChosen(task) {
  grammar = await task.json(`grammars/${picker.value}`);
  const kind = grammar.kind === "keypoint" ? "A keypoint grammar" : `A grammar of ${grammar.closed ? "closed" : "open"} curves`;
  const sizes = [grammar.labels.length > 1 && counted(grammar.labels.length, "label"), counted(grammar.symbol_count, "symbol"), counted(grammar.rule_count, "rule")];
  show($("#grammar-facts"), [kind, ...sizes].filter(Boolean).join(" · "));
  $("#delete-grammar").disabled = !!grammar.example;
  opened.clear();
  const names = Object.keys(PANELS).filter((name) => PANELS[name].suits(grammar));
  show($("#tabs"), names.map((name) => tab(name, names)));
  select(names.includes(current) ? current : names[0]);
}

function tab(name, names) {
  const keydown = (event) => {
    const at = { ArrowRight: names.indexOf(name) + 1, ArrowLeft: names.indexOf(name) - 1, Home: 0, End: -1 }[event.key];
    if (at === undefined) return;
    event.preventDefault();
    select(names.at(at % names.length));
    $(`#${current}-tab`).focus();
  };
  $(`#${name}`).setAttribute("aria-labelledby", `${name}-tab`);
  const attributes = { type: "button", role: "tab", id: `${name}-tab`, "aria-controls": name, click: () => select(name), keydown };
  return html("button", attributes, $(`#${name}`).dataset.title);
}

function select(name) {
  current = name;
  for (const other of Object.keys(PANELS)) {
    $(`#${other}`).hidden = other !== name;
    Object.assign($(`#${other}-tab`) ?? {}, { ariaSelected: String(other === name), tabIndex: other === name ? 0 : -1 });
  }
  if (opened.has(name)) return;
  opened.add(name);
  const view = $(`#${name} .view`);
  show(view);
  attempt(view, "Loading", (task) => PANELS[name].open(task, grammar, view));
}

picker.onchange = () => attempt(picker, "Loading", showChosen);

$("#export").onclick = () =>
  attempt(picker, "Preparing the file", async (task) => save(await task.blob(`grammars/${picker.value}/export`), `${grammar.name ?? grammar.id}.json`));

$("#import").onclick = () =>
  choose(
    ([[, file]]) => attempt(picker, "Importing", async (task) => loadGrammars(task, (await task.json("grammars", { body: file })).id)),
    { multiple: false },
  );

$("#delete-grammar").onclick = () =>
  confirm(`Delete ${picker.selectedOptions[0].text}?`) &&
  attempt(picker, "Deleting", async (task) => {
    await api.request(`grammars/${picker.value}`, { method: "DELETE" });
    await loadGrammars(task);
  });
