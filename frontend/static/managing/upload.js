// Upload dropped or chosen files, a few per request, and say what became of each.
import { csrfToken } from "../api.js";
import { followJobs } from "../site.js";

const FILES_PER_REQUEST = 25;
const BYTES_PER_REQUEST = 32 * 2 ** 20;
const TABLE = /\.(csv|tsv|xlsx)$/i;
const SYSTEM_FILE = /^(\..*|thumbs\.db|desktop\.ini|__macosx)$/i;

const panel = document.getElementById("upload");
const [zone, input, training, bar, report] = [".dropzone", "[type=file]", "[name=training]", "progress", "#report"].map((s) => panel.querySelector(s));
let queue = Promise.resolve();
let uploading = 0;

function count(name, more) {
  const cell = report.querySelector(`[data-${name}]`);
  cell.textContent = Number(cell.textContent) + more;
  cell.parentElement.hidden &&= !more;
}

function note(name, text) {
  const item = document.createElement("li");
  item.append(Object.assign(document.createElement("strong"), { textContent: name }), `: ${text}`);
  report.querySelector("ul").append(item);
}

function reject(name, reason) {
  count("rejected", 1);
  note(name, reason);
}

// XMLHttpRequest, because fetch does not report an upload's progress.
function send(url, field, files) {
  const body = new FormData();
  files.forEach((file) => body.append(field, file));
  body.append("training", training.checked);
  const [before, size] = [bar.value, files.reduce((sum, file) => sum + file.size, 0)];
  return new Promise((resolve) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.open("POST", url);
    request.setRequestHeader("X-CSRFToken", csrfToken());
    request.upload.onprogress = ({ loaded, total }) => {
      bar.value = before + (size * loaded) / total;
      dispatchEvent(new Event("working")); // a long upload is not idleness
    };
    request.onloadend = () => {
      bar.value = before + size;
      if (request.status >= 200 && request.status < 300) return resolve(request.response);
      const fallback = request.status === 413 ? panel.dataset.tooLarge : panel.dataset.unreachable;
      files.forEach((file) => reject(file.name, request.response?.detail ?? fallback));
      resolve(null);
    };
    request.send(body);
  });
}

function* batches(files) {
  let [batch, bytes] = [[], 0];
  for (const file of files) {
    if (batch.length === FILES_PER_REQUEST || (batch.length && bytes + file.size > BYTES_PER_REQUEST)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(file);
    bytes += file.size;
  }
  if (batch.length) yield batch;
}

async function refreshListing() {
  const response = await fetch(location.href).catch(() => null);
  const listing = response?.ok && new DOMParser().parseFromString(await response.text(), "text/html").getElementById("listing");
  if (!listing) return;
  document.getElementById("listing").replaceWith(listing);
  followJobs(listing, refreshListing);
}

async function upload(files) {
  Object.assign(bar, { hidden: false, value: 0, max: files.reduce((sum, file) => sum + file.size, 1) });
  for (const batch of batches(files.filter((file) => !TABLE.test(file.name)))) {
    const result = await send(panel.dataset.images, "files", batch);
    report.hidden &&= result?.jobs.length === batch.length; // a ZIP's job has its own report
    if (!result) continue;
    count("added", result.added);
    count("duplicates", result.duplicates);
    count("restored", result.restored);
    result.rejected.forEach((file) => reject(file.name, file.reason));
    result.duplicate_files.forEach((file) => note(file.name, `${panel.dataset.sameAs} ${file.same_as}`));
  }
  for (const table of files.filter((file) => TABLE.test(file.name))) {
    const result = await send(panel.dataset.metadata, "file", [table]);
    report.hidden = false;
    if (result) note(table.name, result.description);
    if (result?.withdrawn) note(table.name, `${panel.dataset.passedOver} ${result.withdrawn}.`);
  }
  await refreshListing();
  bar.hidden = true;
}

function enqueue(files) {
  uploading += 1;
  queue = queue.then(async () => upload(await files)).catch(reportError).finally(() => (uploading -= 1));
}

async function filesIn(entry) {
  if (SYSTEM_FILE.test(entry.name)) return [];
  if (entry.isFile) return [await new Promise((resolve, fail) => entry.file(resolve, fail))];
  const [reader, files] = [entry.createReader(), []];
  for (let children; (children = await new Promise((resolve, fail) => reader.readEntries(resolve, fail))).length; ) {
    for (const child of children) files.push(...(await filesIn(child)));
  }
  return files;
}

input.addEventListener("change", () => {
  enqueue([...input.files]);
  input.value = "";
});

// The whole page takes a drop: a near miss would otherwise make the browser open the file.
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  zone.classList.add("over");
});
document.addEventListener("dragleave", () => zone.classList.remove("over"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  zone.classList.remove("over");
  const dropped = [...event.dataTransfer.items].filter((item) => item.kind === "file").map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesIn(entry) : [item.getAsFile()];
  });
  if (dropped.length) enqueue(Promise.all(dropped).then((lists) => lists.flat()));
});
addEventListener("beforeunload", (event) => uploading && event.preventDefault());
followJobs(document.getElementById("listing"), refreshListing);
