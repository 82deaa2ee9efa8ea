// What the rater has entered on the image in view, and how long they have looked at it.
import { answersIn } from "../answers.js";
import { user } from "./outbox.js";
import { byId, settings } from "./settings.js";

const KEY = `reading-draft:${user}:${settings.study.slug}`;
const EMPTY = { answers: {}, flag: "", comment: "" };
const form = answersIn(byId("form"));

class Draft {
  flag = "";
  /** @type {Drawing | null} */
  drawing = null; // regions/room.js gives it
  /** @type {{ reading: Item, content: Content } | null} */
  interrupted = null; // a correction that was not yet saved when the page was left
  #original = "";
  #answeredBefore = new Set();
  #milliseconds = 0;
  /** @type {number | null} */
  #since = null;
  /** @type {(Content & { seal: string, seconds: number }) | null} */
  #setAside = null;

  constructor() {
    try {
      [this.#setAside, this.interrupted] = JSON.parse(sessionStorage.getItem(KEY)) ?? [null, null];
      sessionStorage.removeItem(KEY);
    } catch {} // without storage, a reload starts the image afresh
  }

  /** @returns {Content} */
  get content() {
    return { answers: form.values, flag: this.flag, comment: byId("comment").value.trim(), marks: this.drawing?.marks };
  }

  /** @param {Partial<Content>} content */
  set content({ answers, flag, comment, marks }) {
    form.values = answers;
    if (this.drawing) this.drawing.marks = marks ?? {};
    this.flag = flag;
    byId("comment").value = comment;
  }

  get changed() {
    return JSON.stringify(this.content) !== this.#original;
  }

  get seconds() {
    return Math.round(this.#milliseconds + (this.#since === null ? 0 : performance.now() - this.#since)) / 1000;
  }

  /** @param {boolean} running */
  set timing(running) {
    if (running === (this.#since !== null)) return;
    this.#milliseconds = 1000 * this.seconds;
    this.#since = running ? performance.now() : null;
  }

  /**
   * `item` is an assignment, an earlier reading, or null.
   * @param {Item | null} item
   */
  open(item) {
    this.content = item?.answers ? item : { ...EMPTY, ...item?.own };
    this.#answeredBefore = new Set(Object.keys(item?.answers ?? item?.own?.answers ?? {}));
    this.#original = JSON.stringify(this.content);
    this.drawing?.excuseUndrawn();
    [this.#milliseconds, this.#since] = [0, null];
    form.list.list.scrollTop = 0;
    form.list.startAfresh();
    if (item && !item.answers && item.seal === this.#setAside?.seal) {
      this.content = this.#setAside;
      this.#milliseconds = 1000 * this.#setAside.seconds;
      this.#setAside = null;
    }
  }

  /**
   * Keep what was entered on a new image while the rater looks back, reloads or signs in again.
   * @param {Assignment} assignment
   */
  setAside(assignment) {
    this.#setAside = { ...this.content, seal: assignment.seal, seconds: this.seconds };
  }

  /**
   * `reading` is the earlier one in view, if the rater has changed it.
   * @param {Item | null} reading
   */
  keepForReload(reading) {
    const correction = reading ? { reading, content: this.content } : this.interrupted;
    try {
      sessionStorage.setItem(KEY, JSON.stringify([this.#setAside, correction]));
    } catch {}
  }

  missing() {
    return this.flag ? [] : form.missing();
  }

  // The boxes that would be stored as absent without having been on the screen.
  unseen() {
    return form.list.unseen().filter((q) => !form.isEntered(q) && !this.#answeredBefore.has(q.dataset.question));
  }

  revealUnseen() {
    form.list.reveal(this.unseen()[0]);
  }

  mistyped() {
    return this.flag ? [] : form.mistyped();
  }

  /**
   * On a flagged image that was not read to the end, an unmarked criterion is unanswered rather than absent.
   * @param {boolean} seen
   */
  submission(seen) {
    const { answers, marks, ...remarks } = this.content;
    /** @param {HTMLElement} question */
    const entered = (question) => form.isEntered(question);
    const { asked } = form.list;
    const whole = asked.some(entered) && asked.every((q) => entered(q) || !("required" in q.dataset)) && !this.unseen().length;
    const given = asked.filter((q) => entered(q) || ("criterion" in q.dataset && (!this.flag || whole)));
    const keys = seen ? given.map((question) => question.dataset.question).filter((key) => key in answers) : [];
    const said = { answers: Object.fromEntries(keys.map((key) => [key, answers[key]])), marks: seen ? marks : undefined };
    return { ...said, ...remarks, seconds: this.seconds };
  }
}

export const draft = new Draft();
