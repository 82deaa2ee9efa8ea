// Keeps a page of results current: polls a small version, and fetches the page again when that changes.
import { pause } from "../api.js";
import { morph } from "./morph.js";

const POLL_MS = 1000;
const POLL_TIMEOUT_MS = 10_000;
const PAGE_TIMEOUT_MS = 60_000;
const BEING_IMPORTED = 204;

const live = document.getElementById("live");

class Refused extends Error {}

/**
 * @param {string} url
 * @param {number} timeout
 */
async function get(url, timeout) {
  /** @type {RequestInit} */
  const options = { headers: { "X-Refresh": "1" }, cache: "no-store", signal: AbortSignal.timeout(timeout) };
  const response = await fetch(url, options);
  if (response.redirected || [401, 403, 404].includes(response.status)) throw new Refused();
  if (response.status >= 500 || response.status === 429) throw new Error(response.statusText);
  return response;
}

async function catchUp() {
  const polled = await get(live.dataset.poll, POLL_TIMEOUT_MS);
  if (polled.status === BEING_IMPORTED || (await polled.json()).version === live.dataset.version) return;
  const page = await get(location.href, PAGE_TIMEOUT_MS);
  if (page.status === BEING_IMPORTED) return;
  const text = await page.text();
  const fresh = new DOMParser().parseFromString(text, "text/html").getElementById("live");
  if (!fresh) throw new Refused();
  morph(live, fresh);
}

/** @param {"offline" | "refused" | null} trouble */
function say(trouble) {
  for (const id of ["offline", "refused"]) document.getElementById(id).hidden = id !== trouble;
  document.body.classList.toggle("connection-lost", Boolean(trouble));
  if (trouble) Object.assign(live.dataset, { current: "false", version: "" });
}

async function follow() {
  for (;;) {
    const started = performance.now();
    try {
      if (!document.hidden) {
        await catchUp();
        say(null);
      }
    } catch (error) {
      say(error instanceof Refused ? "refused" : "offline");
    }
    // The slower the server, the less often it is asked.
    await pause(POLL_MS + Math.min(2 * (performance.now() - started), 5 * POLL_MS));
  }
}

follow();
