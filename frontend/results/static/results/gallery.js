// The answers on offer are those of the chosen question.
document.addEventListener("change", ({ target }) => {
  if (target.id !== "question") return;
  /** @type {HTMLSelectElement} */
  const answer = document.getElementById("answer");
  /** @type {[string, string][]} */
  const choices = JSON.parse(document.getElementById("answers").textContent)[target.value] ?? [];
  answer.replaceChildren(answer.options[0], ...choices.map(([value, label]) => new Option(label, value)));
  answer.value = "";
  answer.disabled = !choices.length;
});
