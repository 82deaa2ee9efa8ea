// What the server told the reading room, and answers in words.

export const settings = JSON.parse(document.getElementById("room-settings").textContent);

export const byId = (id) => document.getElementById(id);

export const text = (name, values = {}) => settings.text[name].replace(/\{(\w+)\}/g, (_, key) => values[key]);

export function inWords(question, answer) {
  if (answer === undefined) return "–";
  return answer === null ? text("cannot") : (question.words?.[answer] ?? answer);
}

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

// A copy of a <template>, and a way to reach its `data-` parts.
export function fromTemplate(id) {
  const root = byId(id).content.firstElementChild.cloneNode(true);
  return [root, (name) => root.querySelector(`[data-${name}]`)];
}
