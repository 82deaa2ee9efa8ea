// A case's page: its photos, and the opinion that is being written.
import "../answers.js";
import { api } from "../api.js";
import { shortcut } from "../keys.js";
import { viewerIn } from "../viewer.js";

const RENEW_MILLISECONDS = 120_000;
const PLAN_KEYS = ["Y", "U", "I", "O", "P"]; // side by side, from reassuring to excising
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
  if (shortcut(event) !== "F" || !photos.length) return;
  photos[(photos.findIndex((photo) => photo.ariaPressed === "true") + 1) % photos.length].click();
});

/**
 * The draft outlives a look at an earlier case or another form's post, but not the tab.
 * @param {HTMLFormElement} form
 */
function keepDraft(form) {
  /** @type {NodeListOf<HTMLInputElement>} */
  const fields = form.querySelectorAll("input:not([type=hidden]), select, textarea");
  const controls = [...fields];
  /** @param {HTMLInputElement} control */
  const ticks = (control) => control.type === "checkbox" || control.type === "radio";
  const draft = "returned" in form.dataset ? null : sessionStorage.getItem(DRAFT);
  if (draft) {
    const typed = new URLSearchParams(draft);
    for (const control of controls) {
      if (ticks(control)) control.checked = typed.getAll(control.name).includes(control.value);
      else control.value = typed.get(control.name) ?? "";
    }
  }
  const save = () => {
    const typed = controls.filter((control) => control.checked || !ticks(control)).map((c) => [c.name, c.value]);
    sessionStorage.setItem(DRAFT, String(new URLSearchParams(typed)));
  };
  for (const type of ["input", "change"]) form.addEventListener(type, save);
}

/**
 * A criterion's key opens its group, and closing a group takes its answers back.
 * @param {HTMLElement} group
 */
function openWithCriteria(group) {
  const [assessed, ...criteria] = group.querySelectorAll("input");
  group.addEventListener("change", ({ target }) => {
    if (target !== assessed) assessed.checked = true;
    else if (!assessed.checked) for (const criterion of criteria) criterion.checked = false;
  });
}

/**
 * Advice that was written for another diagnosis or plan goes, and stays in view as a hint.
 * @param {HTMLElement} form
 */
function dropOutdatedAdvice(form) {
  /** @type {HTMLTextAreaElement} */
  const advice = form.querySelector("[name=advice]");
  form.addEventListener("change", ({ target }) => {
    if (!["diagnosis", "outcome"].includes(target.name) || advice.value !== form.dataset.correction) return;
    [advice.placeholder, advice.value] = [advice.value && `${form.dataset.was} ${advice.value}`, ""];
  });
}

/**
 * D starts the diagnosis. A plan's key chooses it, and goes on to the advice.
 * @param {HTMLFormElement} form
 */
function offerKeys(form) {
  /** @type {NodeListOf<HTMLInputElement>} */
  const plans = form.querySelectorAll("[name=outcome]");
  plans.forEach((plan, place) => {
    const hint = Object.assign(document.createElement("kbd"), { className: "key-hint", textContent: PLAN_KEYS[place], ariaHidden: "true" });
    plan.parentElement.append(hint);
  });
  document.addEventListener("keydown", (event) => {
    const key = shortcut(event);
    if (key !== "D" && !PLAN_KEYS.includes(key)) return;
    event.preventDefault();
    plans[PLAN_KEYS.indexOf(key)]?.click();
    form.querySelector(key === "D" ? "[name=diagnosis]" : "[name=advice]").focus();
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
if (form) {
  keepDraft(form);
  offerKeys(form);
  form.querySelectorAll("[data-group]").forEach(openWithCriteria);
} else if ("signed" in CASE) for (const key of [DRAFT, `letter-${CASE.case}`]) sessionStorage.removeItem(key);
document.querySelectorAll("[data-correction]").forEach(dropOutdatedAdvice);
if (form?.dataset.claim) keepClaim(form);
