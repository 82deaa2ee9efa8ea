// Send a table for its preview as soon as it is chosen or dropped.
/** @type {HTMLFormElement} */
const form = document.getElementById("drop");
const zone = form.querySelector(".dropzone");
/** @type {HTMLInputElement} */
const input = form.querySelector("[type=file]");

/** @param {"sending" | "several" | null} notice */
function say(notice) {
  for (const id of ["sending", "several"]) document.getElementById(id).hidden = id !== notice;
}

function send() {
  if (!input.files.length) return;
  say("sending");
  form.requestSubmit();
}

document.getElementById("send").hidden = true;
input.addEventListener("change", send);

// The whole page takes a drop: a near miss would otherwise make the browser open the file.
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  zone.classList.add("over");
});
document.addEventListener("dragleave", () => zone.classList.remove("over"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  zone.classList.remove("over");
  if (event.dataTransfer.files.length > 1) return say("several");
  input.files = event.dataTransfer.files;
  send();
});

// After Back, the same file must be able to be chosen again.
addEventListener("pagehide", () => {
  input.value = "";
  say(null);
});
