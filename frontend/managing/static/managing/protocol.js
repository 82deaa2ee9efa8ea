// Add, remove and reorder the questions of the protocol form.
/** @type {HTMLFormElement} */
const form = document.getElementById("protocol");
const list = document.getElementById("questions");
/** @type {(question: Element, name: string) => HTMLInputElement} */
const field = (question, name) => question.querySelector(`[name$="-${name}"]`);
const kept = () => [...list.children].filter((question) => !field(question, "DELETE").checked);
/** @param {Element} question */
const position = (question) => Number(field(question, "ORDER").value) || Infinity;

function showUsedFields() {
  for (const part of list.querySelectorAll("[data-used-as]")) {
    const { uses } = part.closest(".question").querySelector("option[data-uses]:checked").dataset;
    part.hidden = !uses.split(" ").includes(part.dataset.usedAs);
  }
}

/** @type {Record<string, (question: HTMLElement, button: HTMLElement) => void>} */
const actions = {
  add() {
    const total = field(form, "TOTAL_FORMS");
    list.insertAdjacentHTML("beforeend", form.querySelector("template").innerHTML.replaceAll("__prefix__", total.value));
    total.value = String(Number(total.value) + 1);
    showUsedFields();
    field(list.lastElementChild, "label").focus();
  },
  up(question, button) {
    kept()[kept().indexOf(question) - 1]?.before(question);
    button.focus();
  },
  remove(question) {
    field(question, "DELETE").checked = true;
  },
};

form.addEventListener("click", ({ target }) => actions[target.dataset.do]?.(target.closest(".question"), target));

form.addEventListener("change", ({ target }) => {
  if (target.name.endsWith("-label")) field(target.closest(".question"), "key").value ||= target.value;
  if (target.name.endsWith("-kind")) showUsedFields();
});

form.addEventListener("submit", () => {
  const filled = kept().filter((question) => field(question, "label").value || field(question, "key").value);
  filled.forEach((question, index) => (field(question, "ORDER").value = String(index + 1)));
});

// A form that came back with errors keeps the order that it was sent in.
list.append(...[...list.children].sort((a, b) => position(a) - position(b)));
showUsedFields();
