// Upload dropped or chosen files, a few per request, and say what became of each.
import { csrfToken } from "../api.js";
import { followJobs } from "../site.js";
import { showRejected, showResult } from "./upload_report.js";

const FILES_PER_REQUEST = 25;
const BYTES_PER_REQUEST = 32 * 2 ** 20;
const TABLE = /\.(csv|tsv|xls[xm]?|ods|txt|jsonl?)$/i;
const SYSTEM_FILE = /^(\..*|thumbs\.db|desktop\.ini|__macosx)$/i;

const panel = document.getElementById("upload");
const [zone, bar] = [panel.querySelector(".dropzone"), panel.querySelector("progress")];
/** @type {HTMLInputElement[]} */
const [input, training] = ["[type=file]", "[name=training]"].map((selector) => panel.querySelector(selector));
/** @type {HTMLInputElement} */
const folderInput = document.getElementById("folder");
/** @type {WeakMap<File, string>} */
const paths = new WeakMap(); // of the files in a dropped folder
let queue = Promise.resolve();
let uploading = 0;

/** @param {File} file */
const pathOf = (file) => paths.get(file) ?? (file.webkitRelativePath || file.name);
/** @param {string} text */
const stem = (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase().replace(/\.[^./]*$/, "");
const collator = new Intl.Collator("en", { numeric: true });

/**
 * XMLHttpRequest, because fetch does not report an upload's progress.
 * @param {File[]} files
 * @param {boolean} keepFolders
 * @returns {Promise<UploadReport | null>}
 */
function send(files, keepFolders) {
  const body = new FormData();
  for (const file of files) {
    body.append("files", file);
    body.append("paths", pathOf(file));
  }
  body.append("training", String(training.checked));
  body.append("keep_folders", String(keepFolders));
  const [before, size] = [bar.value, files.reduce((sum, file) => sum + file.size, 0)];
  return new Promise((resolve) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.open("POST", panel.dataset.images);
    request.setRequestHeader("X-CSRFToken", csrfToken());
    request.upload.onprogress = ({ loaded, total }) => {
      bar.value = before + (size * loaded) / total;
      dispatchEvent(new Event("working")); // a long upload is not idleness
    };
    request.onloadend = () => {
      bar.value = before + size;
      if (request.status >= 200 && request.status < 300) return resolve(request.response);
      const fallback = request.status === 413 ? panel.dataset.tooLarge : panel.dataset.unreachable;
      showRejected(files.map((file) => ({ name: pathOf(file), reason: request.response?.detail ?? fallback })));
      resolve(null);
    };
    request.send(body);
  });
}

/** @param {File[]} files */
function* batches(files) {
  /** @type {[File[], number]} */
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
  const response = await fetch(location.href).catch(/** @returns {null} */ () => null);
  const listing = response?.ok && new DOMParser().parseFromString(await response.text(), "text/html").getElementById("listing");
  if (!listing) return;
  document.getElementById("listing").replaceWith(listing);
  followJobs(listing, refreshListing);
}

/**
 * The server sees one batch at a time, so it cannot know that another folder has a file of the same name.
 * @param {File[]} files
 */
function sharingAName(files) {
  const places = new Map();
  for (const file of files) places.set(stem(file.name), (places.get(stem(file.name)) ?? new Set()).add(stem(pathOf(file))));
  return new Set(files.filter((file) => places.get(stem(file.name)).size > 1));
}

/** @param {File[]} files */
async function upload(files) {
  Object.assign(bar, { hidden: false, value: 0, max: files.reduce((sum, file) => sum + file.size, 1) });
  // A browser lists a folder in any order. This one puts "a.jpg" before "a copy.jpg", so the original names the image.
  files.sort((one, other) => collator.compare(stem(pathOf(one)), stem(pathOf(other))));
  const pictures = files.filter((file) => !TABLE.test(file.name));
  const shared = sharingAName(pictures.filter((file) => !/\.zip$/i.test(file.name)));
  /** @type {[File[], boolean][]} */
  const groups = [
    [pictures.filter((file) => !shared.has(file)), false],
    [[...shared], true],
    [files.filter((file) => TABLE.test(file.name)), false], // last, so that their rows find the pictures
  ];
  for (const [group, keepFolders] of groups) {
    for (const batch of batches(group)) {
      const result = await send(batch, keepFolders);
      if (result && result.jobs.length < batch.length) showResult(result); // a ZIP's job has its own report
    }
  }
  await refreshListing();
  bar.hidden = true;
}

/** @param {File[] | Promise<File[]>} files */
function enqueue(files) {
  uploading += 1;
  queue = queue.then(async () => upload(await files)).catch(reportError).finally(() => (uploading -= 1));
}

/**
 * @param {FileSystemEntry & Partial<FileSystemFileEntry & FileSystemDirectoryEntry>} entry
 * @returns {Promise<File[]>}
 */
async function filesIn(entry) {
  if (SYSTEM_FILE.test(entry.name)) return [];
  if (entry.isFile) {
    const file = await new Promise((resolve, fail) => entry.file(resolve, fail));
    paths.set(file, entry.fullPath.replace(/^\//, ""));
    return [file];
  }
  const reader = entry.createReader();
  const files = [];
  for (let children; (children = await new Promise((resolve, fail) => reader.readEntries(resolve, fail))).length; ) {
    for (const child of children) files.push(...(await filesIn(child)));
  }
  return files;
}

for (const chooser of [input, folderInput]) {
  chooser.addEventListener("change", () => {
    enqueue([...chooser.files]);
    chooser.value = "";
  });
}
document.getElementById("choose-folder").addEventListener("click", () => folderInput.click());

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
