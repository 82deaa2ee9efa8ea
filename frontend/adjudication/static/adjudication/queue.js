// Keys for the adjudication queue. Each control names its own in data-key.
import { shortcut } from "../keys.js";
import { beginNumber } from "../typed.js";

/** @type {HTMLFormElement & { elements: { reason: HTMLInputElement, typed?: HTMLInputElement } }} */
const form = document.getElementById("decision");

form?.addEventListener("click", ({ target }) => {
  const usual = target.closest("[data-reason]");
  if (!usual) return;
  form.elements.reason.value = usual.dataset.reason;
  form.querySelector("[value=decide]").focus();
});

// An answer is either chosen or typed.
form?.addEventListener("input", ({ target }) => {
  /** @type {HTMLInputElement} */
  const chosen = form.querySelector("[name=answer]:checked");
  if (target.name === "typed" && chosen) chosen.checked = false;
  if (target.name === "answer" && form.elements.typed) form.elements.typed.value = "";
});

// The queue's address shows whatever is next, so Back must lead to the address of the answer just decided.
form?.addEventListener("submit", () => history.replaceState(null, "", form.getAttribute("action")));

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") document.activeElement.blur();
  if (!form || event.repeat) return;
  /** @type {HTMLInputElement} */
  const box = form.querySelector("[data-numeric]");
  // A reason's key also works straight after a number.
  const isReason = event.target === box && !event.ctrlKey && !event.metaKey && /^[qwet]$/i.test(event.key);
  const key = isReason ? event.key.toUpperCase() : shortcut(event);
  if (!key || beginNumber(box, key, event)) return;
  const control = [...form.querySelectorAll("[data-key]")].find((element) => element.dataset.key === key);
  if (control) {
    event.preventDefault();
    control.focus();
    control.click();
  } else if (key === "Enter" && !event.target.closest("a, button, input[name]")) {
    form.querySelector("[value=decide]").click();
  }
});
