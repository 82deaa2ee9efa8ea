// An answer that is typed into the box of components/typed_answer.html.

const EXACT_DIGITS = 15; // any decimal of so many digits survives as a JavaScript number

/** @param {Element} question */
export const boxOf = (question) => /** @type {HTMLInputElement | null} */ (question.querySelector("[data-pattern]"));

/**
 * Begin a number in `box`, if the key that was pressed outside it can begin one.
 * @param {HTMLInputElement | undefined} box
 * @param {string} key
 * @param {KeyboardEvent} event
 */
export function beginNumber(box, key, event) {
  if (!box || !/^[\d.,]$/.test(key)) return false;
  event.preventDefault();
  box.focus();
  box.value = key;
  box.dispatchEvent(new Event("input", { bubbles: true }));
  return true;
}

/**
 * The box's answer as the API spells it, or undefined if its text is no answer.
 * @param {HTMLInputElement} box
 */
export function typedAnswer(box) {
  const text = box.value.trim();
  if (!new RegExp(`^(?:${box.dataset.pattern})$`).test(text)) return undefined;
  if (!box.closest("[data-numeric]")) return text;
  const written = text.replace(",", ".");
  const value = Number(written);
  const isExact = String(value) === written || (!/e/i.test(written) && written.replace(/\D/g, "").length <= EXACT_DIGITS);
  return isExact && value >= Number(box.dataset.least) && value <= Number(box.dataset.most) ? value : undefined;
}
