// Ctrl+Enter presses a form's main button: from an opinion to its letter, and from the letter to the signature.
// `data-advance` may give the milliseconds for which it waits, so that a double press signs no unread letter.
const loadedAt = performance.now();

document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.repeat) return;
  /** @type {HTMLFormElement} */
  const form = event.target.closest?.("form") ?? document.querySelector("[data-advance]:not(details *)");
  if (!form || !("advance" in form.dataset)) return;
  event.preventDefault();
  if (performance.now() - loadedAt < Number(form.dataset.advance)) return;
  form.requestSubmit(/** @type {HTMLButtonElement} */ (form.querySelector("button:not([disabled], [type=button])")));
});
