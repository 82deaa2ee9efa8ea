// Drawing in the reading room. Only a study with regions loads it.
import { draft } from "../reading/draft.js";
import { byId } from "../reading/settings.js";
import { viewerIn } from "../viewer.js";
import { Board } from "./board.js";
import { Mask } from "./mask.js";
import { swatch } from "./painting.js";

const MOST_LETTERS = 2_000_000; // of all a reading's marks; the server takes a little more

const form = byId("form");
const layers = [...form.querySelectorAll("[data-drawn]")].map((question, style) => {
  /** @type {HTMLInputElement} */
  const present = question.querySelector("[value='1']");
  present.after(swatch(style));
  const { question: key, drawn: title } = question.dataset;
  return { key, title, label: present.dataset.keys.replace(" ", "") || title, question, present };
});
/** @param {string} wanted */
const layerOf = (wanted) => layers.find(({ key }) => key === wanted);

/** @param {HTMLInputElement} input */
const announce = (input) => input.dispatchEvent(new Event("change", { bubbles: true }));

const board = new Board(viewerIn(byId("main")), layers, {
  form: form.querySelector("[data-answers]"),
  shows: (key) => layerOf(key).present.checked,
  drawn(key) {
    const { present, question } = layerOf(key);
    if (present.checked) return;
    /** @type {HTMLInputElement | null} */
    const before = question.querySelector(":checked");
    present.checked = true;
    announce(present);
    return () => {
      present.checked = false;
      if (before) before.checked = true;
      announce(before ?? present);
    };
  },
  changed() {
    showLayers();
    form.dispatchEvent(new Event("change"));
    form.dispatchEvent(new Event("input"));
  },
});

function showLayers() {
  for (const { key, question, present } of layers) {
    question.classList.toggle("selected-layer", key === board.selected);
    question.classList.toggle("undrawn", present.checked && !board.masks.has(key));
  }
}

/** @param {string | null} [key] */
function select(key) {
  board.selected = key ?? (layers.length === 1 ? layers[0].key : null);
  showLayers();
}

// A feature's key ticks it and selects its layer. On one that is ticked, it first only selects, and then unticks.
for (const { key, present } of layers) {
  present.addEventListener("click", (event) => {
    const onlySelects = board.selected !== key && (present.type === "radio" ? present.dataset.was === "true" : !present.checked);
    if (onlySelects || present.checked) select(key);
    if (!onlySelects) return;
    event.preventDefault();
    event.stopPropagation();
    setTimeout(showLayers); // the tick is put back after this event
  });
}

function follow() {
  for (const { present } of layers) present.dataset.was = String(present.checked);
  select(board.selected && layerOf(board.selected).present.checked ? board.selected : null);
}
form.addEventListener("change", ({ target }) => target.tagName !== "FORM" && follow());
new MutationObserver(() => board.render()).observe(form, { subtree: true, attributeFilter: ["hidden", "inert"] });

draft.drawing = {
  get marks() {
    const drawn = layers.filter(({ key, present }) => present.checked && board.masks.has(key));
    return Object.fromEntries(drawn.map(({ key }) => [key, board.masks.get(key).rle]));
  },
  set marks(marks) {
    board.load(marks);
    board.selected = null;
    follow();
    select(layers.find(({ question }) => !("criterion" in question.dataset))?.key); // such as the border, which comes first
  },
  get isTooLarge() {
    return Object.values(this.marks).reduce((letters, { counts }) => letters + counts.length, 0) > MOST_LETTERS;
  },
  undrawn() {
    const open = layers.filter(({ key, present }) => present.checked && !board.masks.has(key));
    if (open.length) select(open[0].key);
    return open.map(({ title }) => title);
  },
  showModels(marks) {
    if (board.models.size) return;
    board.models = new Map(Object.entries(marks).map(([key, rle]) => [key, Mask.of(rle)]));
    board.render();
  },
};
