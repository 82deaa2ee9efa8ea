// A case's page: its photos, and the opinion that is being written.
import { answersIn } from "../answers.js";
import { api } from "../api.js";
import { shortcut } from "../keys.js";
import { viewerIn } from "../viewer.js";

const RENEW_MILLISECONDS = 120_000;
const CASE = document.querySelector("[data-case]").dataset;
const DRAFT = `opinion-${CASE.case}`;

const photos = [...document.querySelectorAll("[data-photo]")];
for (const photo of photos) {
  photo.addEventListener("click", () => {
    for (const other of photos) other.ariaPressed = String(other === photo);
    viewerIn(document).show(photo.dataset.photo);
  });
}
document.addEventListener("keydown", (event) => {
  if (shortcut(event) !== "F") return;
  photos[(photos.findIndex((photo) => photo.ariaPressed === "true") + 1) % photos.length].click();
});

/**
 * The draft outlives a look at an earlier case or another form's post, but not the tab.
 * @param {HTMLFormElement} form
 */
function keepDraft(form) {
  /** @type {NodeListOf<HTMLInputElement>} */
  const fields = form.querySelectorAll("input:not([type=hidden], [name^=answer-]), select, textarea");
  const controls = [...fields];
  /** @param {HTMLInputElement} control */
  const ticks = (control) => control.type === "checkbox" || control.type === "radio";
  const draft = "returned" in form.dataset ? null : JSON.parse(sessionStorage.getItem(DRAFT));
  if (draft) {
    answersIn(form).values = draft.answers;
    const typed = new URLSearchParams(draft.typed);
    for (const control of controls) {
      if (ticks(control)) control.checked = typed.getAll(control.name).includes(control.value);
      else control.value = typed.get(control.name) ?? "";
    }
  }
  const save = () => {
    const typed = controls.filter((control) => control.checked || !ticks(control)).map((c) => [c.name, c.value]);
    sessionStorage.setItem(DRAFT, JSON.stringify({ answers: answersIn(form).values, typed }));
  };
  for (const type of ["input", "change"]) form.addEventListener(type, save);
  form.addEventListener("submit", (event) => {
    if (answersIn(form).missing().length) return event.preventDefault();
    /** @type {HTMLButtonElement} */ (form.querySelector("button.primary")).disabled = true;
  });
}

/**
 * Starting to answer claims the case, and going on keeps the claim from lapsing.
 * @param {HTMLFormElement} form
 */
function keepClaim(form) {
  const notice = form.querySelector("[data-lost-claim]");
  let claimedAt = 0;
  const claim = async () => {
    if (Date.now() - claimedAt < RENEW_MILLISECONDS) return;
    claimedAt = Date.now();
    const response = await api(form.dataset.claim, { method: "POST", body: { automatic: true } }).catch(/** @returns {null} */ () => null);
    if (response?.status === 409) notice.textContent = (await response.json()).detail;
    notice.hidden = response?.status !== 409;
    const button = document.querySelector("button[value=claim]");
    if (response?.ok && button) Object.assign(button, { disabled: true, textContent: form.dataset.claimed });
  };
  for (const type of ["input", "change"]) form.addEventListener(type, claim);
}

/** @type {HTMLFormElement} */
const form = document.querySelector("[data-opinion]");
if (form) keepDraft(form);
else if ("signed" in CASE) sessionStorage.removeItem(DRAFT);
if (form?.dataset.claim) keepClaim(form);
