// Which questions of components/answers.html are in the list: by earlier answers, by a search, and on the screen.
import { isUsable, shortcut } from "./keys.js";

const SLACK = 6; // pixels of a row that may be cut off while it counts as seen

/** @param {string} text */
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
/** @param {string} text */
const wordsOf = (text) => plain(text).match(/[\p{L}\p{N}]+/gu) ?? [];

export class QuestionList {
  /** @type {Set<HTMLElement>} */
  #seen = new Set();

  /**
   * @param {HTMLElement} root
   * @param {HTMLElement[]} questions
   */
  constructor(root, questions) {
    this.questions = questions;
    this.list = root.querySelector(".answers-questions");
    this.cue = root.querySelector(".answers-more");
    this.search = /** @type {HTMLInputElement | null} */ (root.querySelector(".answers-search input"));
    new ResizeObserver(() => this.#look()).observe(this.list);
    this.list.addEventListener("scroll", () => this.#look());
    this.cue?.addEventListener("click", () => this.list.scrollBy({ top: 0.7 * this.list.clientHeight }));
    if (this.search) this.#listenToSearch(root);
  }

  // Those that the answers so far call for, whether or not a search hides them.
  get asked() {
    return this.questions.filter((question) => !question.hidden);
  }

  get #listed() {
    return this.asked.filter((question) => !question.classList.contains("unmatched"));
  }

  /** @param {(question: HTMLElement) => Answer | undefined} answerTo */
  applyConditions(answerTo) {
    const conditional = this.questions.filter((question) => question.dataset.onlyIf);
    for (const question of conditional) {
      const { question: key, answers } = JSON.parse(question.dataset.onlyIf);
      const parent = this.questions.find((each) => each.dataset.question === key);
      question.hidden = parent.hidden || !answers.includes(String(answerTo(parent) ?? ""));
    }
    if (conditional.length) this.#refresh();
  }

  // For another image.
  startAfresh() {
    this.#seen.clear();
    if (this.search?.value) this.#find("");
    requestAnimationFrame(() => this.#look());
  }

  // An unticked box says no, so these cannot be submitted yet.
  unseen() {
    this.#look();
    return this.asked.filter((question) => "criterion" in question.dataset && !this.#seen.has(question));
  }

  /** @param {HTMLElement} question */
  reveal(question) {
    if (this.search?.value) this.#find("");
    question.scrollIntoView({ block: this.#isInView(question) ? "nearest" : "start" });
    this.#look();
  }

  /** @param {HTMLElement} question */
  #isInView(question) {
    const [row, list] = [question.getBoundingClientRect(), this.list.getBoundingClientRect()];
    const bottom = this.cue && !this.cue.hidden ? this.cue.getBoundingClientRect().top : list.bottom;
    return row.height > 0 && row.top >= list.top - SLACK && row.top + Math.min(row.height, list.height / 2) <= bottom + SLACK;
  }

  #look() {
    const listed = this.#listed;
    const last = listed.at(-1);
    if (this.cue) this.cue.hidden = !last || last.offsetTop + last.offsetHeight <= this.list.scrollTop + this.list.clientHeight + 2;
    for (const question of listed) if (!this.#seen.has(question) && this.#isInView(question)) this.#seen.add(question);
  }

  // A heading goes with the last of its questions.
  #refresh() {
    const listed = new Set(this.#listed);
    let [inGroup, inStem] = [false, false];
    for (const row of /** @type {HTMLElement[]} */ ([...this.list.children]).reverse()) {
      const isStem = row.classList.contains("stem");
      if (row.classList.contains("answers-heading")) {
        row.hidden = !(isStem ? inStem : inGroup);
        inGroup &&= isStem;
      } else {
        inGroup ||= listed.has(row);
        inStem = listed.has(row) || (inStem && "criterion" in row.dataset);
      }
    }
    requestAnimationFrame(() => this.#look());
  }

  /** @param {string} words */
  #find(words) {
    this.search.value = words;
    const wanted = plain(words).split(/\s+/);
    /** @param {string} text */
    const matches = (text) => wanted.every((word) => plain(text).includes(word));
    const byName = this.asked.some(({ dataset }) => matches(dataset.title));
    for (const question of this.questions) {
      const text = byName ? question.dataset.title : `${question.textContent} ${question.querySelector("[title]")?.title}`;
      question.classList.toggle("unmatched", !matches(text));
    }
    this.list.classList.toggle("no-match", !this.#listed.length);
    this.#refresh();
  }

  // “Typical network” lists “Atypical network” too, but means only itself.
  get #meant() {
    const [listed, typed] = [this.#listed, wordsOf(this.search.value)];
    const exact = listed.filter(({ dataset }) => wordsOf(dataset.title).join() === typed.join());
    const begun = listed.filter(({ dataset }) => typed.every((word) => wordsOf(dataset.title).some((own) => own.startsWith(word))));
    return typed.length ? [exact, begun, listed].find((some) => some.length === 1)?.[0] : undefined;
  }

  /** @param {HTMLElement} root */
  #listenToSearch(root) {
    this.search.addEventListener("input", () => this.#find(this.search.value));
    this.search.addEventListener("keydown", (event) => {
      if (!["Enter", "Escape"].includes(event.key) || event.isComposing) return;
      event.preventDefault();
      const only = this.#meant;
      const isUnsettled = event.key === "Enter" && !only && this.search.value.trim();
      if (isUnsettled && !this.#listed.length) return this.search.select(); // so that another Enter submits nothing
      this.search.blur();
      if (isUnsettled) return; // they stay listed, each beside its key
      this.#find("");
      if (event.key !== "Enter" || !only) return;
      only.scrollIntoView({ block: "nearest" });
      if ("criterion" in only.dataset) only.querySelector("input").click();
    });
    document.addEventListener("keydown", (event) => {
      if (event.key !== "/" || !shortcut(event) || !isUsable(root)) return;
      event.preventDefault();
      this.search.focus();
      this.search.select();
    });
  }
}
