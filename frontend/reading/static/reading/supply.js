// The images that the rater holds but has not answered, and their progress.
import { afterPaint, call, outbox } from "./outbox.js";
import { settings } from "./settings.js";

const RETRY_MS = 3000;
const IDLE_MS = 15_000;
const MOST_SKIPPED = 200;
/** @type {Record<number, string>} */
const TROUBLES = { 401: "signed-out", 403: "barred", 404: "barred" };

/** @param {Entry} entry */
const isFirstReading = (entry) => entry.study.slug === settings.study.slug && entry.first;
/** @param {Entry[]} entries */
const undelivered = (entries) => entries.filter(isFirstReading).map((entry) => entry.assignment.id);
const lateHere = () => [...outbox.late].filter(([, study]) => study.slug === settings.study.slug).map(([id]) => id);

// Events: "change".
class Supply extends EventTarget {
  /** @type {Assignment[]} */
  ahead = [];
  done = 0;
  /** @type {Batch | null} */
  batch = null; // the server's last word
  finished = false;
  /** @type {string | null} */
  trouble = null;
  #answeredMeanwhile = new Set();
  /** @type {Assignment[]} */
  #revealedMeanwhile = [];
  #locked = new Set(); // ids of readings whose case has come back in another round
  #asking = false;
  #askAgain = false;
  /** @type {number} */
  #timer;

  constructor() {
    super();
    outbox.addEventListener("added", ({ detail: { entry } }) => isFirstReading(entry) && this.#answered(entry.assignment.id));
    outbox.addEventListener("dropped", () => this.refill());
    outbox.addEventListener("delivered", ({ detail: { receipt } }) => {
      if (receipt.then) this.#revealed(receipt.then);
      if (this.trouble || !this.ahead.length || !receipt.counted) this.refill();
    });
    addEventListener("online", () => this.refill());
    document.addEventListener("visibilitychange", () => document.hidden || this.refill());
  }

  /** @param {number} id */
  #answered(id) {
    this.done += 1;
    this.ahead = this.ahead.filter((assignment) => assignment.id !== id);
    this.#answeredMeanwhile.add(id);
    afterPaint(() => this.refill());
  }

  /** @param {Assignment} assignment */
  #revealed(assignment) {
    this.#revealedMeanwhile.push(assignment);
    this.#offer(this.ahead);
    this.finished = false;
  }

  /**
   * An answer that was on its way while the server listed these may since have brought its case back.
   * @param {Assignment[]} listed
   */
  #offer(listed) {
    const every = [...this.#revealedMeanwhile, ...listed];
    const answered = new Set([...this.#answeredMeanwhile, ...undelivered(outbox.entries)]);
    this.ahead = every.filter(({ id }, place) => !answered.has(id) && every.findIndex((each) => each.id === id) === place);
    for (const { after } of every) if (after) this.#locked.add(after);
  }

  async refill() {
    this.#askAgain = true;
    if (this.#asking) return;
    this.#asking = true;
    clearTimeout(this.#timer);
    while (this.#askAgain) {
      this.#askAgain = false;
      await this.#ask();
      this.dispatchEvent(new Event("change"));
    }
    this.#asking = false;
    if (this.trouble || !this.ahead.length) {
      const wait = this.finished && !this.trouble ? IDLE_MS : RETRY_MS;
      this.#timer = setTimeout(() => document.hidden || this.refill(), wait);
    }
  }

  async #ask() {
    const [skip, waiting] = [undelivered(outbox.entries).slice(-MOST_SKIPPED), undelivered(outbox.waiting)];
    const query = new URLSearchParams([["count", String(settings.held)], ...skip.map((id) => ["skip", String(id)])]);
    const lateBefore = lateHere();
    this.#answeredMeanwhile.clear();
    this.#revealedMeanwhile = [];
    /** @type {{ status: number, data?: Batch }} */
    const { status, data } = await call(`${settings.nextUrl}?${query}`);
    this.trouble = status === 200 ? null : (TROUBLES[status] ?? "offline");
    if (this.trouble) return;
    if (outbox.trouble) outbox.send();
    // The server may or may not have counted the readings that were on their way.
    const onTheWay = waiting.length + this.#answeredMeanwhile.size;
    this.done = Math.min(data.total, data.done + Math.max(0, onTheWay - data.arrived), this.batch ? Math.max(this.done, data.done) : Infinity);
    this.#offer(data.assignments);
    this.finished = !data.assignments.length && !this.ahead.length && (!onTheWay || data.closed);
    this.batch = data;
    if (!data.late) for (const id of lateBefore) outbox.late.delete(id); // the study has reopened
  }

  // Readings that are saved but not counted. The server's number may be a moment behind.
  get late() {
    return Math.max(this.batch?.late ?? 0, lateHere().length);
  }

  /**
   * In a study with repeats, older readings leave the rater's sight, so that none can be copied. So does one that
   * a later round has locked.
   * @param {Assignment} reading
   */
  isPutAway({ id, read_at: readAt, training }) {
    if (this.#locked.has(id) && !settings.unblinded) return true;
    const until = this.batch?.put_away_until;
    return Boolean(until && readAt) && !training && Date.parse(readAt) <= Date.parse(until);
  }
}

export const supply = new Supply();
