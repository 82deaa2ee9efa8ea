// The case in view: its pictures, side by side or one at a time, its fields and its round.
import { viewerIn } from "../viewer.js";
import { hasLoaded, picturesOf } from "./pictures.js";
import { byId, fromTemplate, settings, text } from "./settings.js";

const KEY = `reading-flips:${settings.study.slug}`;
const stage = document.querySelector(".room-stage");
const bar = byId("case-bar"); // only in a study that has something to put in it

// The first picture stays in its viewer, since regions are drawn there. The others take turns in the second.
class CaseView {
  first = viewerIn(stage);
  other = byId("beside") && viewerIn(byId("beside"));
  /** @type {HTMLImageElement[]} */
  images = [];
  #place = 0; // of the picture that was chosen last
  #flips = false;

  constructor() {
    try {
      this.#flips = Boolean(sessionStorage.getItem(KEY));
    } catch {} // without storage, each visit starts side by side
    bar?.addEventListener("click", ({ target }) => {
      const button = target.closest("button");
      if (button?.id === "arrange") this.rearrange();
      else if (button) this.#choose(Number(button.dataset.place));
    });
  }

  get hasLoaded() {
    return this.images.length > 0 && this.images.every(hasLoaded);
  }

  /** @param {Item | null} item */
  show(item) {
    this.images = item ? picturesOf(item) : [];
    this.other?.show(null); // first, since this may be the picture that the other viewer had
    this.first.show(this.images[0] ?? null);
    if (!bar) return;
    const kinds = this.images.length > 1 ? item.pictures.map(({ kind }) => text(kind)) : [];
    const buttons = kinds.map((kind, place) => Object.assign(document.createElement("button"), { type: "button", textContent: `${place + 1}. ${kind}` }));
    buttons.forEach((button, place) => (button.dataset.place = String(place)));
    byId("picture-list").replaceChildren(...buttons);
    byId("picture-choice").hidden = !buttons.length;
    byId("details").replaceChildren(...(item?.details ?? []).map(detailOf));
    Object.assign(byId("round"), { textContent: item?.round?.name ?? "", hidden: !item?.round || item.training });
    this.#choose(0);
  }

  /** @param {HTMLImageElement[]} images */
  prepare([first, second]) {
    this.first.prepare(first);
    if (second && this.other?.stage.clientWidth) this.other.prepare(second);
  }

  flip() {
    const count = this.images.length;
    if (count < 2) return;
    if (count === 2 && !this.#flips) this.rearrange(); // both are in view, so the key can only mean to enlarge one
    else this.#choose(this.#flips ? (this.#place + 1) % count : (Math.max(this.#place, 1) % (count - 1)) + 1);
  }

  // Regions are drawn there.
  bringFirstIntoView() {
    if (stage.dataset.pictures === "other") this.#choose(0);
  }

  rearrange() {
    if (this.images.length < 2) return;
    this.#flips = !this.#flips;
    try {
      sessionStorage.setItem(KEY, this.#flips ? "1" : "");
    } catch {}
    this.#choose(this.#place);
  }

  /** @param {number} place */
  #choose(place) {
    this.#place = place;
    const beside = this.images.length > 1 && this.other ? Math.max(place, this.#flips ? 0 : 1) : 0;
    stage.dataset.pictures = !beside ? "first" : this.#flips ? "other" : "both";
    this.first.root.inert = stage.dataset.pictures === "other";
    if (beside && this.other.image !== this.images[beside]) this.other.show(this.images[beside]);
    for (const [at, button] of [...byId("picture-list").children].entries()) {
      button.setAttribute("aria-pressed", String(at === beside || (!at && !this.#flips)));
    }
    byId("arrange").setAttribute("aria-pressed", String(!this.#flips));
  }
}

/** @param {Detail} detail */
function detailOf({ title, value }) {
  const [row, part] = fromTemplate("detail");
  part("name").textContent = title;
  part("value").textContent = value;
  return row;
}

export const caseView = new CaseView();
