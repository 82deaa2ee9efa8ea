// What a later round shows beside each question: a model's answer or the panel's votes, and the rater's own before.
import { byId, inWords, settings, text } from "./settings.js";

const percent = new Intl.NumberFormat(document.documentElement.lang, { style: "percent" });

/**
 * @param {Question} question
 * @param {Advice} advice
 */
function adviceInWords(question, { answer, probability, votes }) {
  if (votes) {
    const counted = [...votes].sort((a, b) => b.count - a.count).map((vote) => `${vote.count} × ${inWords(question, vote.answer)}`);
    return text("votes", { votes: counted.join(", ") });
  }
  const said = { answer: inWords(question, answer), probability: percent.format(Math.min(probability, 0.99)) };
  return text(probability === null ? "model" : "modelSure", said);
}

/** @param {Item | null} item */
export function showAdvice(item) {
  for (const old of byId("form").querySelectorAll(".advice")) old.remove();
  if (!item?.advice && !item?.own) return;
  for (const element of byId("form").querySelectorAll("[data-question]")) {
    const question = settings.questions.find(({ key }) => key === element.dataset.question);
    const [advice, own] = [item.advice?.[question.key], item.own?.answers[question.key]];
    if (!advice) continue;
    const agrees = (advice.votes ?? [advice]).every(({ answer }) => answer === own);
    const parts = [adviceInWords(question, advice), own !== undefined && !agrees && text("own", { answer: inWords(question, own) })];
    const line = Object.assign(document.createElement("span"), { className: "advice", textContent: parts.filter(Boolean).join(" · ") });
    line.classList.toggle("agrees", agrees && Boolean(advice.votes));
    element.querySelector("legend, .choice-label").append(line);
  }
}
