// The rater's earlier readings, sent or not, and their list.
import { call, outbox } from "./outbox.js";
import { addressOf } from "./pictures.js";
import { byId, fromTemplate, settings, summaryOf } from "./settings.js";
import { supply } from "./supply.js";

const PAGE_LENGTH = 50;

/** @param {Entry} entry */
const isOurs = (entry) => entry.study.slug === settings.study.slug;

/**
 * `revision` is the one that a correction of this reading corrects.
 * @param {Entry} entry
 * @returns {Reading}
 */
function readingOf({ assignment, body, refusal, first }) {
  const { answers, marks, flag, comment, corrects } = body;
  const state = refusal ? { refused: true, first, revision: corrects } : { unsent: true, revision: corrects + 1 };
  return { ...assignment, answers, marks, flag, comment, ...state };
}

class Earlier {
  hasMore = true;
  /** @type {Map<number, Reading>} */
  #delivered = new Map();
  /** @type {number[]} */
  #order = []; // ids, latest first
  /** @type {number | null} */
  #oldest = null;
  #listed = "";

  constructor() {
    outbox.entries.forEach((entry) => this.#note(entry));
    outbox.addEventListener("added", ({ detail }) => this.#note(detail.entry));
    outbox.addEventListener("delivered", ({ detail: { entry, receipt } }) => {
      this.#note(entry);
      if (isOurs(entry)) this.#learn(receipt);
    });
  }

  /** @param {Entry} entry */
  #note(entry) {
    const { id } = entry.assignment;
    if (isOurs(entry) && !this.#order.includes(id)) this.#order.unshift(id);
  }

  /** @param {Reading} reading */
  #learn(reading) {
    if (!(this.#delivered.get(reading.id)?.revision > reading.revision)) this.#delivered.set(reading.id, reading);
  }

  get readings() {
    const undelivered = new Map(outbox.entries.filter(isOurs).map((entry) => [entry.assignment.id, readingOf(entry)]));
    const known = this.#order.map((id) => undelivered.get(id) ?? this.#delivered.get(id)).filter(Boolean);
    const locks = (/** @type {Reading} */ reading) => reading.is_followed && reading.unsent && !reading.flag;
    return known.filter((reading) => !locks(reading) && !supply.isPutAway(this.delivered(reading)));
  }

  /**
   * As the server has it, if it has.
   * @param {Item} reading
   */
  delivered(reading) {
    return this.#delivered.get(reading.id) ?? reading;
  }

  // Says whether the server answered.
  async loadOlder() {
    const { status, data } = await call(settings.historyUrl + (this.#oldest ? `?before=${this.#oldest}` : ""));
    if (status !== 200) return false;
    for (const reading of data.results) {
      this.#learn(reading);
      if (!this.#order.includes(reading.id)) this.#order.push(reading.id);
    }
    this.#oldest = data.results.at(-1)?.id ?? this.#oldest;
    this.hasMore = data.results.length === PAGE_LENGTH;
    return true;
  }

  list() {
    const readings = this.readings;
    byId("more").hidden = !this.hasMore;
    byId("no-earlier").hidden = readings.length > 0 || this.hasMore;
    if (this.#listed === (this.#listed = JSON.stringify(readings))) return; // drawing afresh would lose the focus
    const rows = readings.map((reading) => {
      const [row, part] = fromTemplate("earlier-row");
      row.querySelector("button").dataset.reading = String(reading.id);
      /** @param {UIEvent} event */
      const onerror = ({ target }) => target.classList.add("absent");
      Object.assign(row.querySelector("img"), { onerror, src: `${addressOf(reading)}&thumbnail=true` });
      part("late").hidden = reading.counted !== false || reading.training;
      part("summary").textContent = summaryOf(reading);
      for (const state of /** @type {const} */ (["training", "unsent", "refused"])) part(state).hidden = !reading[state];
      return row;
    });
    byId("earlier").replaceChildren(...rows);
  }
}

export const earlier = new Earlier();
