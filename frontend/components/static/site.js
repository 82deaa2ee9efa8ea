// Behaviour that any page can ask for with a data attribute.
import { api, pause } from "./api.js";
import "./hints.js";

/** @type {WeakMap<HTMLElement, () => void>} */
const whenEnded = new WeakMap();

/** @param {HTMLElement} element */
async function followJob(element) {
  const [bar, state, message] = ["progress", "[data-job-state]", "[data-job-message]"].map((s) => element.querySelector(s));
  while (element.isConnected) {
    await pause(1000);
    const response = await api(element.dataset.job).catch(/** @returns {null} */ () => null);
    if (!response || response.status >= 500) continue;
    if (!response.ok) return;
    const job = await response.json();
    if (!(job.state in state.dataset)) return whenEnded.get(element)();
    state.textContent = state.dataset[job.state];
    message.textContent = job.message;
    if (job.total) Object.assign(bar, { max: job.total, value: job.done });
  }
}

/**
 * Keep the progress of the jobs inside `root` current, and call `ended` when one ends.
 * @param {ParentNode} root
 * @param {() => void} ended
 */
export function followJobs(root, ended) {
  for (const element of root.querySelectorAll("[data-job]")) {
    if (!whenEnded.has(element)) followJob(element);
    whenEnded.set(element, ended);
  }
}

followJobs(document, () => location.reload());

document.addEventListener("click", async ({ target }) => {
  const button = target.closest?.("[data-post], [data-copy], [data-print]");
  if (!button) return;
  if ("print" in button.dataset) return print();
  if (button.dataset.post) {
    await api(button.dataset.post, { method: "POST" });
    return location.reload();
  }
  /** @type {HTMLInputElement} */
  const field = document.getElementById(button.dataset.copy);
  field.select();
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(field.value);
    button.textContent = button.dataset.copied;
  }
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("input", ({ target }) => {
  if (!target.closest("form[method=post]")) return;
  for (const form of document.querySelectorAll("[data-confirm-if-typed]")) form.dataset.confirm = form.dataset.confirmIfTyped;
});

// A page that Back restores from memory is a new visit, as one that is fetched again would be.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  const keys = /** @type {NodeListOf<HTMLInputElement>} */ (document.getElementsByName("_once"));
  for (const key of keys) key.value = crypto.getRandomValues(new Uint32Array(4)).join("-");
});
