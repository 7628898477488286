import { setKey } from "./api.js";
import { loadDatasets } from "./datasets.js";
import { $ } from "./dom.js";
import { loadGrammars } from "./grammars.js";
import { attempt } from "./tasks.js";
import "./training.js";

const start = () =>
  attempt($("#start"), "Connecting", async (task) => {
    await loadDatasets(task);
    await loadGrammars(task);
  });

function askForKey(asking) {
  $("#key-form").hidden = !asking;
  $("#key-button").ariaExpanded = String(asking);
  (asking ? $("#key") : $("#key-button")).focus();
}

$("#key-button").onclick = () => askForKey($("#key-form").hidden);
addEventListener("key-needed", () => askForKey(true));

$("#key-form").onsubmit = (event) => {
  event.preventDefault();
  setKey($("#key").value);
  askForKey(false);
  start();
};

$("#reading").onsubmit = (event) => event.preventDefault();

// Otherwise the browser would leave the page to open a dropped file.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());

start();
