// What is typed into the letter outlasts a reload or the browser's Back, for as long as the opinion is the same.
/** @type {HTMLFormElement} */
const form = document.querySelector("[data-letter]");
const KEY = `letter-${form.dataset.letter}`;
const editedFor = /** @type {HTMLInputElement} */ (form.querySelector("[name=edited_for]")).value;
const boxes = [...form.querySelectorAll("textarea")];

const kept = JSON.parse(sessionStorage.getItem(KEY));
if (kept?.editedFor === editedFor) boxes.forEach((box, place) => (box.value = kept.texts[place]));
form.addEventListener("input", () => sessionStorage.setItem(KEY, JSON.stringify({ editedFor, texts: boxes.map((box) => box.value) })));
