// regions/editor.html: accept a consensus mask, or edit one.
import { shortcut } from "../keys.js";
import { viewerIn } from "../viewer.js";
import { Board } from "./board.js";
import { Mask } from "./mask.js";

const KEY = "mask";

/** @type {HTMLFormElement} */
const form = document.getElementById("decision");
/** @type {HTMLInputElement} */
const sent = form.querySelector("[name=mask]");
/** @type {HTMLInputElement[]} */
const choices = [...form.querySelectorAll("input")].filter(({ name }) => name === "basis");
const own = choices.find(({ value }) => value === "drawn");
/** @type {MarksByKey} */
const offered = JSON.parse(document.getElementById("offered").textContent);
let chosen = choices.find(({ checked }) => checked);
let isUnsaved = false;

/**
 * @param {HTMLInputElement} choice
 * @returns {() => void} how to take it back
 */
function choose(choice) {
  const before = chosen;
  (chosen = choice).checked = true;
  return () => void choose(before);
}

const board = new Board(viewerIn(document), [{ key: KEY, title: form.dataset.title, labels: () => /** @type {string[]} */ ([]) }], {
  form,
  shows: () => true,
  drawn: () => choose(own),
  changed: () => (isUnsaved = chosen === own),
});
board.load(chosen.value in offered ? { [KEY]: offered[chosen.value] } : {});
board.selected = KEY;

if (form.dataset.votes) {
  const votes = Object.assign(new Image(), { src: form.dataset.votes });
  /** @type {HTMLInputElement} */
  const box = document.getElementById("show-votes");
  const show = () => {
    board.underlay = box.checked && votes.naturalWidth ? votes : null;
    board.render();
  };
  votes.addEventListener("load", show);
  box.addEventListener("change", show);
}

let lastOwn = "drawn" in offered ? Mask.of(offered.drawn) : undefined;
for (const choice of choices) {
  choice.addEventListener("change", () => {
    if (chosen === own) lastOwn = board.masks.get(KEY);
    board.put(KEY, choice === own ? lastOwn : Mask.of(offered[choice.value]), choose(choice));
  });
}

form.addEventListener("submit", (event) => {
  if (board.isInMidStroke) return event.preventDefault();
  sent.value = chosen === own && board.masks.has(KEY) ? JSON.stringify(board.masks.get(KEY).rle) : "";
  isUnsaved = false;
});
addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());

document.addEventListener("keydown", (event) => {
  const key = shortcut(event);
  if (!key || event.repeat || (key === "Enter" && event.target.matches("a, button"))) return;
  const control = document.querySelector(`[data-press="${CSS.escape(key)}"]`);
  if (control) event.preventDefault();
  control?.click();
});
