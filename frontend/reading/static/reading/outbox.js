// Readings on their way to the server. Each has a storage key of its own, so that two tabs never overwrite each other,
// and an id of its own, so that the server stores it once however often it is sent.
import { csrfToken } from "../api.js";

const TIMEOUT_MS = 30_000;
const RETRY_MS = [1000, 2000, 4000, 8000];
const REFUSALS = [400, 404, 409];

const notice = document.getElementById("unsent");
export const user = notice.dataset.user;
const PREFIX = `unsent-reading:${user}:`;

/**
 * The next image comes first. A timer, since a hidden tab gets no animation frames.
 * @param {() => void} work
 */
export const afterPaint = (work) => setTimeout(work, 50);

// crypto.randomUUID is absent on plain HTTP.
const newId = () => [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join("-");

/**
 * Gives the status and the JSON. The status is 0 when no answer came, or one that is not the API's, such as a proxy's.
 * @param {string} url
 * @param {string} [method]
 * @param {object} [body]
 */
export async function call(url, method = "GET", body = undefined) {
  const headers = { "X-CSRFToken": csrfToken(), "X-Rater": user, "Content-Type": "application/json" };
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await fetch(url, { method, headers, body: JSON.stringify(body), signal, cache: "no-store" });
    const data = await response.json().catch((error) => (response.status === 500 ? {} : Promise.reject(error)));
    return { status: response.status, data };
  } catch {
    return { status: 0 };
  }
}

// Events: "change"; "added" and "delivered", also for the user's other tabs; "dropped".
class Outbox extends EventTarget {
  /** @type {"offline" | "signed-out" | null} */
  trouble = null;
  /** @type {Map<number, Study>} */
  late = new Map(); // by assignment, the study of each reading that arrived after its closing or unblinding
  /** @type {Map<string, Entry>} */
  #unstored = new Map();
  #tabs = new BroadcastChannel(PREFIX);
  /** @type {Promise<void> | null} */
  #pass = null;
  #failures = 0;
  /** @type {number} */
  #retry;

  constructor() {
    super();
    this.#tabs.onmessage = ({ data }) => (data.type === "opened" ? this.send() : this.#tell(data.type, data.detail));
    this.#tabs.postMessage({ type: "opened" }); // the user may just have signed in again
    addEventListener("storage", ({ key }) => key?.startsWith(PREFIX) && this.#tell("change"));
    addEventListener("online", () => this.send());
    document.addEventListener("visibilitychange", () => this.send());
    // A private window erases what it has stored when it closes, and a page cannot tell that it is in one.
    addEventListener("beforeunload", (event) => {
      if (this.atRisk || (this.trouble === "offline" && this.waiting.length)) event.preventDefault();
    });
    this.addEventListener("added", () => this.#sendLater()); // that tab may be closed before it has sent
  }

  /** @returns {Entry[]} */
  get entries() {
    const stored = this.#storage((storage) =>
      Object.keys(storage).filter((key) => key.startsWith(PREFIX)).map((key) => JSON.parse(storage.getItem(key))),
    );
    const kept = (stored ?? []).filter((entry) => entry && !this.#unstored.has(entry.body.submission_id));
    return [...kept, ...this.#unstored.values()].sort((a, b) => a.order - b.order);
  }

  get waiting() {
    return this.entries.filter((entry) => !entry.refusal);
  }

  get refused() {
    return this.entries.filter((entry) => entry.refusal);
  }

  get atRisk() {
    return this.#unstored.size > 0;
  }

  /** @param {Entry} reading */
  add(reading) {
    const order = Math.max(Date.now(), (this.entries.at(-1)?.order ?? 0) + 1);
    const entry = { ...reading, order, body: { ...reading.body, submission_id: newId() } };
    this.#put(entry);
    for (const old of this.refused) if (old.url === entry.url) this.#remove(old);
    this.#tabs.postMessage({ type: "added", detail: { entry } });
    this.#tell("added", { entry, here: true });
    afterPaint(() => this.send());
  }

  /** @param {Entry} entry */
  resend(entry) {
    const { refusal, ...reading } = entry;
    this.add(reading);
  }

  /** @param {Entry} entry */
  discard(entry) {
    this.#remove(entry);
    this.#tellAll("dropped", { entry });
  }

  // Resolves when everything has been tried once.
  send() {
    this.#pass ??= this.#sendAll().finally(() => {
      this.#pass = null;
      if (this.waiting.length) this.#sendLater();
      this.#tell("change");
    });
    return this.#pass;
  }

  #sendLater() {
    clearTimeout(this.#retry);
    this.#retry = setTimeout(() => this.send(), RETRY_MS[Math.min(this.#failures, RETRY_MS.length - 1)]);
  }

  async #sendAll() {
    const stuck = new Set(); // a reading that the server chokes on holds up only its own corrections
    /** @type {Outbox["trouble"]} */
    let trouble = null;
    for (let entry; !trouble && (entry = this.waiting.find(({ url }) => !stuck.has(url))); ) {
      const { status, data } = await call(entry.url, "PUT", entry.body);
      if (status === 200 && data.id === entry.assignment.id) this.#settle(entry, data);
      else if (REFUSALS.includes(status)) this.#refuse(entry, status === 404 ? notice.dataset.gone : Object.values(data).join(" "));
      else if (status === 500) stuck.add(entry.url);
      else trouble = status === 401 || status === 403 ? "signed-out" : "offline";
    }
    this.trouble = trouble ?? (stuck.size ? "offline" : null);
    this.#failures = this.trouble ? this.#failures + 1 : 0;
  }

  /**
   * @param {Entry} entry
   * @param {Receipt} receipt
   */
  #settle(entry, receipt) {
    const [own, ...corrections] = this.waiting.filter(({ url, order }) => url === entry.url && order >= entry.order);
    if (own?.body.submission_id !== entry.body.submission_id) return; // another tab was quicker
    const assignment = { ...entry.assignment, read_at: receipt.read_at };
    /** @param {Entry} other */
    const following = (other) => ({ ...other, body: { ...other.body, corrects: receipt.revision } });
    if (corrections.length) this.#put(following(corrections[0]));
    if (receipt.applied || corrections.length) this.#remove(entry);
    else this.#put({ ...following(entry), assignment, refusal: notice.dataset.superseded });
    this.#tellAll("delivered", { entry, receipt });
  }

  /**
   * @param {Entry} entry
   * @param {string} refusal
   */
  #refuse(entry, refusal) {
    const own = this.waiting.filter(({ url }) => url === entry.url);
    if (own[0]?.body.submission_id !== entry.body.submission_id) return;
    if (own.length > 1) this.#remove(entry); // its correction speaks for it
    else this.#put({ ...entry, refusal });
    this.#tell("change");
  }

  /** @param {Entry} entry */
  #put(entry) {
    const id = entry.body.submission_id;
    const stored = this.#storage((storage) => {
      storage.setItem(PREFIX + id, JSON.stringify(entry));
      return true;
    });
    if (stored) this.#unstored.delete(id);
    else this.#unstored.set(id, entry);
  }

  /** @param {Entry} entry */
  #remove({ body }) {
    this.#unstored.delete(body.submission_id);
    this.#storage((storage) => storage.removeItem(PREFIX + body.submission_id));
  }

  /**
   * Storage may be full, or switched off.
   * @type {<Result>(use: (storage: Storage) => Result) => Result | null}
   */
  #storage(use) {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  }

  /** @param {OutboxNews} news */
  #noteIfLate({ entry, receipt }) {
    if (receipt.counted || receipt.training) this.late.delete(receipt.id);
    else this.late.set(receipt.id, entry.study);
  }

  /**
   * @param {string} type
   * @param {OutboxNews} [detail]
   */
  #tell(type, detail) {
    if (type === "delivered") this.#noteIfLate(detail);
    if (type !== "change") this.dispatchEvent(new CustomEvent(type, { detail }));
    this.dispatchEvent(new Event("change"));
  }

  /**
   * @param {string} type
   * @param {OutboxNews} detail
   */
  #tellAll(type, detail) {
    this.#tabs.postMessage({ type, detail });
    this.#tell(type, detail);
  }
}

export const outbox = new Outbox();
