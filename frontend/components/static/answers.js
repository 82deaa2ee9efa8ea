// Keys for components/answers.html, and its answers as the API spells them.
import { isUsable, shortcut } from "./keys.js";
import { QuestionList } from "./question_list.js";
import { beginNumber, boxOf, typedAnswer } from "./typed.js";

const CANNOT = "?";
const CANNOT_KEY = "X";
/** @type {WeakMap<HTMLElement, Answers>} */
const forms = new WeakMap();

/** @param {HTMLElement} question */
const inputsOf = (question) => [...question.querySelectorAll("input")];

/**
 * @param {HTMLElement} question
 * @returns {Answer | undefined}
 */
function answerTo(question) {
  const { criterion, numeric } = question.dataset;
  const value = inputsOf(question).find((input) => input.checked)?.value;
  if (value === CANNOT) return null;
  const box = boxOf(question);
  // Text that is no answer yet is kept as it is, so that a draft loses nothing.
  if (box) return box.value.trim() ? (typedAnswer(box) ?? box.value) : undefined;
  if (criterion !== undefined) return Number(value === "1");
  return value === undefined || numeric === undefined ? value : Number(value);
}

class Answers {
  /** @type {Map<string, HTMLElement>} */
  #controls = new Map();
  #pressed = "";
  /** @type {AnswersByKey} */
  #beforeNone = {};

  /** @param {HTMLElement} root */
  constructor(root) {
    this.root = root;
    this.questions = [...root.querySelectorAll("[data-question]")];
    this.list = new QuestionList(root, this.questions);
    this.none = root.querySelector(".answers-none");
    for (const control of root.querySelectorAll("[data-keys]:not([data-keys=''])")) {
      this.#controls.set(control.dataset.keys, control);
      const cannot = control.closest("[data-question]")?.querySelector(`[value="${CANNOT}"]`);
      if (cannot && cannot !== control) this.#controls.set(`${CANNOT_KEY} ${control.dataset.keys}`, cannot);
    }
    root.addEventListener("change", ({ target }) => target.type !== "text" && this.#changed(target));
    root.addEventListener("input", ({ target }) => target.type === "text" && this.#changed(target));
    root.addEventListener("keydown", (event) => this.#leaveBox(event));
    root.addEventListener("click", ({ target }) => this.#clicked(target));
    // Captured, so that the second key of a pair is not taken for another shortcut.
    document.addEventListener("keydown", (event) => this.#press(event), true);
    this.#remember();
  }

  /** @returns {AnswersByKey} */
  get values() {
    const entries = this.list.asked.map((question) => [question.dataset.question, answerTo(question)]);
    return Object.fromEntries(entries.filter(([, answer]) => answer !== undefined));
  }

  set values(answers) {
    for (const question of this.questions) {
      const answer = answers[question.dataset.question];
      const value = answer === null ? CANNOT : answer?.toString();
      for (const input of inputsOf(question)) input.checked = input.type !== "text" && input.value === value;
      const box = boxOf(question);
      if (box) box.value = answer?.toString() ?? "";
      box?.blur(); // on the next image, digits are shortcuts again
      question.classList.remove("missing");
    }
    this.#beforeNone = {};
    this.#expect("");
    this.#remember();
  }

  /**
   * Whether something is marked, or a whole answer typed.
   * @param {HTMLElement} question
   */
  isEntered(question) {
    const box = boxOf(question);
    return Boolean(question.querySelector(":checked")) || (box !== null && typedAnswer(box) !== undefined);
  }

  // The titles of the questions that lack a required answer, or hold text that is none. They are marked, and the first
  // is brought into view.
  missing() {
    const open = this.list.asked.filter((q) => !this.isEntered(q) && ("required" in q.dataset || boxOf(q)?.value.trim()));
    for (const question of open) question.classList.add("missing");
    if (open[0]) this.list.reveal(open[0]);
    if (open[0]) boxOf(open[0])?.focus();
    return open.map((question) => question.dataset.title);
  }

  // The titles of the questions that hold text which is no answer.
  mistyped() {
    return this.list.asked.filter((q) => !this.isEntered(q) && boxOf(q)?.value.trim()).map((q) => q.dataset.title);
  }

  #remember() {
    this.chosen = new Set(this.root.querySelectorAll(":checked"));
    this.list.applyConditions(answerTo);
    const declinable = this.list.asked.map((question) => question.querySelector(`[value="${CANNOT}"]`)).filter(Boolean);
    this.none?.setAttribute("aria-pressed", String(declinable.every((input) => input.matches(":checked"))));
  }

  /** @param {HTMLInputElement} input */
  #changed(input) {
    const question = input.closest("[data-question]");
    if (question) {
      for (const other of inputsOf(question)) if (other !== input) other.checked = false;
      if (input.checked && boxOf(question)) boxOf(question).value = "";
      question.classList.remove("missing");
      // A confidence is in one answer, and says nothing of another.
      const confidence = question.nextElementSibling?.closest(".confidence");
      if (confidence) for (const grade of inputsOf(confidence)) grade.checked = false;
    }
    this.#remember();
  }

  /**
   * Escape and Enter give the keys back to the shortcuts, and Enter then submits.
   * @param {KeyboardEvent} event
   */
  #leaveBox(event) {
    const box = /** @type {HTMLInputElement} */ (event.target);
    if (box.type !== "text" || !["Enter", "Escape"].includes(event.key) || event.isComposing) return;
    event.preventDefault();
    box.blur();
    if (event.key === "Enter" && !event.repeat) box.form.requestSubmit();
  }

  /** @param {HTMLElement & Partial<HTMLInputElement>} target */
  #clicked(target) {
    if (this.none?.contains(target)) {
      const [undo, before] = [this.none.getAttribute("aria-pressed") === "true", this.values];
      const declined = this.questions.filter((q) => !q.dataset.onlyIf && q.querySelector(`[value="${CANNOT}"]`)).map(/** @returns {[string, null]} */ (q) => [q.dataset.question, null]);
      this.values = undo ? this.#beforeNone : { ...before, ...Object.fromEntries(declined) };
      if (!undo) this.#beforeNone = before;
    } else if (target.type === "radio" && this.chosen.has(target) && !target.closest("[data-required]")) {
      target.checked = false; // choosing an optional answer again takes it back
    } else return;
    target.dispatchEvent(new Event("change", { bubbles: true }));
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const key = shortcut(event);
    if (!key || !isUsable(this.root)) return;
    if (event.key === "/" && this.list.search) return; // on some keyboards that shares a digit's key
    if (!this.#pressed && beginNumber(this.#nextNumber(), key, event)) return;
    const keys = this.#pressed ? `${this.#pressed} ${key}` : key;
    const known = this.#controls.get(keys);
    const control = known?.closest("[data-question][hidden]") ? undefined : known;
    const begun = [...this.#controls.keys()].some((pair) => pair.startsWith(`${keys} `));
    if (control || begun || (this.#pressed && key !== "Tab")) event.preventDefault();
    if (event.repeat) return;
    this.#expect(begun ? keys : "");
    if (control instanceof HTMLInputElement && control.type === "text") {
      control.focus();
      control.select();
    } else control?.click();
    control?.closest(".choice").scrollIntoView({ block: "nearest" });
  }

  // The first box that lacks its number. If all have theirs, it is clear only where there is one.
  #nextNumber() {
    const asked = this.list.asked.filter((question) => boxOf(question) && "numeric" in question.dataset);
    const next = asked.length === 1 ? asked[0] : asked.find((question) => !this.isEntered(question));
    return next && boxOf(next);
  }

  /**
   * Light up the controls that the next key can reach.
   * @param {string} pressed
   */
  #expect(pressed) {
    if (pressed === this.#pressed) return;
    this.#pressed = pressed;
    for (const choice of this.root.querySelectorAll(".expected")) choice.classList.remove("expected");
    const reached = [...this.#controls].filter(([keys]) => pressed && keys.startsWith(`${pressed} `));
    const choices = reached.map(([, control]) => control.closest(".choice"));
    for (const choice of choices) choice.classList.add("expected");
    if (pressed !== CANNOT_KEY) for (const choice of [choices.at(-1), choices[0]]) choice?.scrollIntoView({ block: "nearest" });
  }
}

/**
 * The answer form at or inside `element`.
 * @param {ParentNode & Partial<Pick<Element, "closest">>} element
 */
export function answersIn(element) {
  const root = element.closest?.("[data-answers]") ?? element.querySelector("[data-answers]");
  if (!forms.has(root)) forms.set(root, new Answers(root));
  return forms.get(root);
}

document.querySelectorAll("[data-answers]").forEach((root) => answersIn(root));
