import { viewerIn } from "../viewer.js";

document.addEventListener("click", (event) => {
  /** @type {HTMLAnchorElement} */
  const link = event.target.closest("[data-enlarge]");
  if (!link) return;
  event.preventDefault();
  /** @type {HTMLDialogElement} */
  const dialog = document.getElementById("enlarged");
  dialog.querySelector("[data-findings]").replaceWith(link.nextElementSibling.cloneNode(true));
  dialog.showModal();
  viewerIn(dialog).show(link.href);
});

// A large study's comparison follows its page.
const unfinished = document.getElementById("unfinished");
if (unfinished) {
  const response = await fetch(location.href, { headers: { "X-Refresh": "1" } }).catch(/** @returns {null} */ () => null);
  if (response?.ok && !response.redirected) {
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    document.querySelector("main").replaceChildren(...page.querySelector("main").childNodes);
    document.getElementById(location.hash.slice(1))?.scrollIntoView();
  } else {
    unfinished.textContent = unfinished.dataset.failed;
  }
}
