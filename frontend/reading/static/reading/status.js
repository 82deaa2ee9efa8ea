// Everything in the room that only reports: progress, delivery, messages, and what stands in for an image.
import { outbox } from "./outbox.js";
import { byId, text } from "./settings.js";
import { supply } from "./supply.js";

const numbers = new Intl.NumberFormat(document.documentElement.lang);

/**
 * @param {string} attribute
 * @param {string} name
 */
export function showOnly(attribute, name) {
  for (const element of document.querySelectorAll(`[data-${attribute}]`)) element.hidden = element.dataset[attribute] !== name;
}

export function say(message = "", tone = "") {
  Object.assign(byId("message"), { textContent: message, className: tone, title: message });
}

// Why there is no image.
export function interlude() {
  const trouble = supply.trouble ?? outbox.trouble;
  if (supply.finished && trouble !== "signed-out" && trouble !== "barred") return "finished";
  return trouble ?? "loading";
}

/** @param {Batch} batch */
function ending({ closed, paused, repeats_from: later, done }) {
  if (closed) return "closed";
  if (paused) return "paused";
  if (outbox.refused.length) return "refused";
  if (later) return "later";
  return done ? "all" : "nothing";
}

/**
 * @param {string} state
 * @param {{ unsavedChange: boolean, canGoBack: boolean }} room
 */
export function showStatus(state, { unsavedChange, canGoBack }) {
  const { waiting, refused, atRisk } = outbox;
  const troubles = [supply.trouble, outbox.trouble];
  const remarks = [
    unsavedChange && text("unsaved"),
    waiting.length && text("unsent", { count: waiting.length }),
    refused.length && text("refused", { count: refused.length }),
    supply.late && text("late", { count: supply.late }),
  ];
  const warns = unsavedChange || supply.late || (waiting.length && troubles.some(Boolean));
  const delivery = byId("delivery");
  delivery.textContent = remarks.filter(Boolean).join(", ") || text("saved");
  delivery.dataset.tone = refused.length || atRisk ? "bad" : warns ? "warn" : "";
  byId("sign-in").hidden = !troubles.includes("signed-out");
  byId("main").dataset.state = state;
  showOnly("interlude", state);
  if (!supply.batch) return;

  const { total, repeats_from: later } = supply.batch;
  const done = Math.min(supply.done, total);
  Object.assign(byId("progress"), { max: total || 1, value: done });
  byId("count").textContent = text(done < total ? "progress" : "complete", { done: numbers.format(done), total: numbers.format(total) });
  if (state !== "finished") return;
  showOnly("ending", ending(supply.batch));
  byId("correct-last").hidden = !canGoBack;
  byId("late").hidden = !supply.late;
  byId("late-count").textContent = String(supply.late);
  if (later) byId("later").textContent = new Date(later).toLocaleString(document.documentElement.lang, { dateStyle: "long", timeStyle: "short" });
}
