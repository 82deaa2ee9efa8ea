// Ctrl+Enter presses a form's main button: from an opinion to its letter, and from the letter to the signature.
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.repeat) return;
  /** @type {HTMLFormElement} */
  const form = event.target.closest?.("form") ?? document.querySelector("[data-advance]:not(details *)");
  if (!form || !("advance" in form.dataset)) return;
  event.preventDefault();
  form.requestSubmit(/** @type {HTMLButtonElement} */ (form.querySelector("button:not([disabled], [type=button])")));
});
