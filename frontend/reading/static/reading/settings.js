// What the server told the reading room, and answers in words.
import { showsKeys } from "../hints.js";

/** @type {RoomSettings} */
export const settings = JSON.parse(document.getElementById("room-settings").textContent);

/** @type {<Id extends string>(id: Id) => RoomElements[Id]} */
export const byId = (id) => document.getElementById(id);

/**
 * A sentence that names a key has another wording for touch screens.
 * @param {string} name
 * @param {Record<string, string | number>} values
 */
export function text(name, values = {}) {
  const wording = (!showsKeys() && settings.text[`${name}ByTouch`]) || settings.text[name];
  return wording.replace(/\{(\w+)\}/g, (_, key) => String(values[key]));
}

/**
 * @param {Question} question
 * @param {Answer | undefined} answer
 */
export function inWords(question, answer) {
  if (answer === undefined) return "–";
  return answer === null ? text("cannot") : (Object.hasOwn(question.words, answer) ? question.words[answer] : `${answer} ${question.suffix}`.trim());
}

/** @param {Partial<Content>} reading */
export function summaryOf({ answers, flag, comment }) {
  const answered = settings.questions.filter(({ key }) => key in answers && !flag); // a flagged reading gives no vote
  const criteria = answered.filter((question) => question.criterion);
  const marked = criteria.filter(({ key }) => answers[key] !== 0).map(({ key, title }) => (answers[key] ? title : `${title}?`));
  const parts = [
    flag && text("flagged", { reason: flag }),
    ...answered.filter((question) => !question.criterion).map((q) => `${q.title}: ${inWords(q, answers[q.key])}`),
    criteria.length && (marked.join(", ") || text("nothingMarked")),
    comment && `“${comment}”`,
  ];
  return parts.filter(Boolean).join(" · ");
}

/**
 * A copy of a <template>, and a way to reach its `data-` parts.
 * @param {string} id
 * @returns {[HTMLElement, (name: string) => HTMLElement]}
 */
export function fromTemplate(id) {
  const template = /** @type {HTMLTemplateElement} */ (byId(id));
  const root = /** @type {HTMLElement} */ (template.content.firstElementChild.cloneNode(true));
  return [root, (name) => root.querySelector(`[data-${name}]`)];
}
