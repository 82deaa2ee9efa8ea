// Keep the login alive while a person works on the page, and cover the page once the login has lapsed.
import { api, csrfToken } from "../api.js";

const REPORT_MS = 30_000;
const CHECK_MS = 60_000;
/** @type {HTMLDialogElement} */
const cover = document.getElementById("idle");
let reportedAt = Date.now();
let timer = setTimeout(check, CHECK_MS);

async function check() {
  const state = await api(cover.dataset.url).then((response) => response.json()).catch(() => ({}));
  if (state.user === null) {
    if (!cover.open) cover.showModal();
  } else if (state.user === Number(cover.dataset.user)) {
    // Signing in replaces the token that this page's forms were rendered with.
    /** @type {NodeListOf<HTMLInputElement>} */
    const fields = document.querySelectorAll("[name=csrfmiddlewaretoken]");
    for (const field of fields) field.value = csrfToken();
    cover.close();
  } else if (state.user) {
    return location.replace("/");
  }
  clearTimeout(timer);
  timer = setTimeout(check, state.user ? Math.min(1000 * Math.max(state.seconds + 1, 1), CHECK_MS) : CHECK_MS);
}

function working() {
  if (cover.open || Date.now() - reportedAt < REPORT_MS) return;
  reportedAt = Date.now();
  api(cover.dataset.url, { method: "POST" }).catch(() => {});
}

// A script that is busy on the person's behalf, as in a long upload, dispatches "working".
for (const type of ["keydown", "pointerdown", "wheel", "working"]) addEventListener(type, working, { capture: true, passive: true });
document.addEventListener("visibilitychange", () => document.hidden || check());
addEventListener("focus", () => cover.open && check());
cover.addEventListener("cancel", (event) => event.preventDefault());
addEventListener("keydown", (event) => {
  if (!cover.open) return;
  event.stopImmediatePropagation(); // the page's own keys must not act behind the cover
  if (event.key === "Escape") event.preventDefault();
}, { capture: true });
