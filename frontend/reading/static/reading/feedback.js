// A training image's model answers, beside the rater's.
import { draft } from "./draft.js";
import { byId, fromTemplate, inWords, settings, text } from "./settings.js";

/** @param {Item} reading */
export function showFeedback({ answers, feedback, model_marks: models }) {
  draft.drawing?.showModels(models ?? {});
  byId("model-regions").hidden = !Object.keys(models ?? {}).length;
  const asked = settings.questions.filter(({ key }) => key in (feedback ?? {}));
  /** @param {Question} question */
  const agrees = ({ key, scored }) => !scored || answers[key] === feedback[key];
  const rows = [...asked.filter((question) => !agrees(question)), ...asked.filter(agrees)].flatMap((question) => {
    const [row, part] = fromTemplate("feedback-row");
    row.classList.toggle("differs", !agrees(question));
    part(agrees(question) ? "differs" : "agrees").remove();
    if (!question.scored) part("agrees").remove();
    part("title").textContent = question.title;
    part("own").textContent = inWords(question, answers[question.key]);
    part("model").textContent = inWords(question, feedback[question.key]);
    if (agrees(question) || !question.criterion || !question.definition) return [row];
    const [reminder, cell] = fromTemplate("feedback-reminder");
    cell("definition").textContent = question.definition;
    return [row, reminder];
  });
  const scored = asked.filter((question) => question.scored);
  const score = scored.length ? text("feedbackScore", { right: scored.filter(agrees).length, asked: scored.length }) : "";
  byId("score").textContent = asked.length || !byId("model-regions").hidden ? score : text(feedback ? "feedbackNone" : "feedbackPending");
  byId("feedback").hidden = !asked.length;
  byId("feedback").tBodies[0].replaceChildren(...rows);
}
