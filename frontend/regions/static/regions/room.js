// Drawing in the reading room. Only a study with regions loads it.
import { showsKeys } from "../hints.js";
import { caseView } from "../reading/case_view.js";
import { draft } from "../reading/draft.js";
import { byId, text } from "../reading/settings.js";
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
  const [isCriterion, keys] = ["criterion" in question.dataset, present.dataset.keys.replace(" ", "")];
  const labels = () => (isCriterion && showsKeys() ? [`${keys} ${title}`, keys, keys, keys] : [title]);
  return { key, title, labels, isCriterion, question, present };
});
/** @param {string} wanted */
const layerOf = (wanted) => layers.find(({ key }) => key === wanted);

/** @param {HTMLInputElement} input */
const announce = (input) => input.dispatchEvent(new Event("change", { bubbles: true }));

/** @type {typeof layers} */
let excused = []; // present in an earlier reading that was made without marks
let hasWarned = false;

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
    hasWarned = false;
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

/** @param {string | null} key */
function select(key) {
  board.selected = key;
  if (key) caseView.bringFirstIntoView();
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
  showLayers();
}

form.addEventListener("change", ({ target }) => {
  // Whoever ticks a criterion and then draws means that one, so the stroke must not go to another.
  if (target.checked && target.closest("[data-criterion]:not([data-drawn])")) select(null);
  follow();
});
new MutationObserver(() => board.render()).observe(form, { subtree: true, attributeFilter: ["hidden", "inert"] });

const undrawn = () => layers.filter(({ key, present }) => present.checked && !board.masks.has(key));
/** @param {Board["layers"]} some */
const titlesOf = (some) => some.map(({ title }) => title).join(", ");

draft.drawing = {
  get marks() {
    const drawn = layers.filter(({ key, present }) => present.checked && board.masks.has(key));
    return Object.fromEntries(drawn.map(({ key }) => [key, board.masks.get(key).rle]));
  },
  set marks(marks) {
    board.load(marks);
    board.selected = layers.find(({ isCriterion }) => !isCriterion)?.key ?? null; // such as the border, which comes first
    hasWarned = false;
    follow();
  },
  excuseUndrawn() {
    excused = undrawn();
  },
  objection(isFlagged) {
    if (board.isInMidStroke) return text("inMidStroke");
    if (Object.values(this.marks).reduce((letters, { counts }) => letters + counts.length, 0) > MOST_LETTERS) return text("tooIntricate");
    if (isFlagged) return "";
    const open = undrawn().filter((layer) => !excused.includes(layer));
    if (open.length) {
      select(open[0].key);
      return text("undrawn", { questions: titlesOf(open) });
    }
    const unticked = layers.filter(({ key, question }) => !question.querySelector(":checked") && board.masks.has(key));
    if (hasWarned || !unticked.length) return "";
    hasWarned = true;
    return text("unticked", { questions: titlesOf(unticked) });
  },
  showModels(marks) {
    if (board.models.size) return;
    board.models = new Map(Object.entries(marks).map(([key, rle]) => [key, Mask.of(rle)]));
    board.render();
  },
};
