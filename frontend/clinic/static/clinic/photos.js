// A form with photos. Each press of a picker adds to what is chosen, as a phone's camera gives one photo at a time.
// The form is sent without leaving the page, so neither a refusal nor a lost connection loses anything.
import { csrfToken } from "../api.js";

/**
 * @param {File} file
 * @param {HTMLElement} list
 * @param {() => void} remove
 */
function preview(file, list, remove) {
  const item = document.createElement("li");
  const image = Object.assign(new Image(), { className: "thumb", alt: file.name, src: URL.createObjectURL(file) });
  image.onerror = () => image.replaceWith(file.name); // few browsers can show HEIC or DICOM
  const button = Object.assign(document.createElement("button"), { type: "button", className: "link" });
  button.textContent = list.dataset.remove;
  button.ariaLabel = `${list.dataset.remove} ${file.name}`;
  button.onclick = () => {
    URL.revokeObjectURL(image.src);
    item.remove();
    remove();
  };
  item.append(image, button);
  list.append(item);
}

/**
 * @param {FormData} data
 * @param {HTMLElement} progress
 * @returns {Promise<XMLHttpRequest>}
 */
function post(data, progress) {
  const request = new XMLHttpRequest(); // fetch cannot report an upload's progress
  request.open("POST", location.pathname);
  request.responseType = "json";
  request.setRequestHeader("Accept", "application/json");
  request.upload.onprogress = ({ loaded, total }) => Object.assign(progress, { max: total, value: loaded });
  return new Promise((resolve) => {
    request.onloadend = () => resolve(request);
    request.send(data);
  });
}

/**
 * @param {XMLHttpRequest} request
 * @param {DOMStringMap} texts
 */
function reasonFor({ status, response }, texts) {
  if (response?.errors) return response.errors.join(" ");
  if (status === 200 || status === 403) return texts.signedOut;
  return status === 413 ? texts.tooLarge : texts.unreachable;
}

/** @type {NodeListOf<HTMLFormElement>} */
const forms = document.querySelectorAll("[data-photos]");
for (const form of forms) {
  /** @type {Map<File, string>} */
  const chosen = new Map(); // each file's kind
  const [refusal, progress] = [form.querySelector("[data-refusal]"), form.querySelector("progress")];
  /** @type {HTMLButtonElement} */
  const send = form.querySelector("button.primary");

  for (const picker of form.querySelectorAll(".picker")) {
    const input = picker.querySelector("input");
    /** @param {File[]} files */
    const add = (files) => {
      for (const file of files) {
        chosen.set(file, input.name);
        preview(file, picker.querySelector(".previews"), () => chosen.delete(file) && input.focus());
      }
      input.value = "";
    };
    add([...input.files]);
    input.addEventListener("change", () => add([...input.files]));
    picker.addEventListener("dragover", (event) => event.preventDefault());
    picker.addEventListener("drop", (event) => {
      event.preventDefault();
      add([...event.dataTransfer.files]);
    });
  }

  // On a phone's keyboard, Enter means "next" more often than "send".
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !event.target.matches("input[type=text]")) return;
    event.preventDefault();
    const typed = [...form.querySelectorAll("input[type=text], textarea")];
    typed[typed.indexOf(event.target) + 1]?.focus();
  });

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const data = new FormData(form);
    data.set("csrfmiddlewaretoken", csrfToken());
    for (const [file, kind] of chosen) data.append(kind, file);
    [send.disabled, progress.hidden, refusal.hidden] = [true, false, true];
    const request = await post(data, progress);
    if (request.response?.location) return location.replace(request.response.location);
    refusal.textContent = reasonFor(request, refusal.dataset);
    [send.disabled, progress.hidden, refusal.hidden] = [false, true, false];
    refusal.scrollIntoView({ block: "nearest" });
  });
}
