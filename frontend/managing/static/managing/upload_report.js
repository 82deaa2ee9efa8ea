// Fill in the report of an upload, as upload_report.html does for a ZIP.
const report = document.getElementById("report");
const words = report.dataset;
const NO_DRAFT = "00000000-0000-0000-0000-000000000000";

/**
 * @param {string} name
 * @param {number} more
 */
function count(name, more) {
  const cell = report.querySelector(`[data-count=${name}]`);
  cell.textContent = String(Number(cell.textContent) + more);
  cell.parentElement.hidden &&= !more;
}

/** @type {<Listed extends { name: string }>(name: string, files: Listed[], describe?: (file: Listed) => (string | Node)[]) => void} */
function list(name, files, describe = /** @returns {string[]} */ () => []) {
  const section = report.querySelector(`[data-list=${name}]`);
  section.hidden &&= !files.length;
  for (const file of files) {
    const [item, said] = [document.createElement("li"), describe(file)];
    item.append(Object.assign(document.createElement("strong"), { textContent: file.name }), said.length ? ": " : "", ...said);
    section.querySelector("ul").append(item);
  }
}

/**
 * @param {string} href
 * @param {string} textContent
 */
const link = (href, textContent) => Object.assign(document.createElement("a"), { href, textContent });

/** @param {UploadedTable} table */
function describeTable({ draft, message }) {
  if (draft) return [`${words.notYet} ${message} `, link(words.draftUrl.replace(NO_DRAFT, draft), words.check)];
  return [`${words.imported} ${message} `, link(words.importsUrl, words.seeImport)];
}

/** @param {UploadReport["rejected"]} files */
export function showRejected(files) {
  report.hidden &&= !files.length;
  count("rejected", files.length);
  list("rejected", files, (file) => [file.reason]);
}

/** @param {UploadReport} result */
export function showResult(result) {
  report.hidden = false;
  for (const name of /** @type {const} */ (["added", "duplicates", "restored"])) count(name, result[name]);
  count("unmatched", result.unmatched.length);
  showRejected(result.rejected);
  list("tables", result.tables, describeTable);
  list("unmatched", result.unmatched, ({ candidates }) => (candidates.length ? [`${words.mayBe} ${candidates.join(", ")}`] : []));
  list("duplicate_files", result.duplicate_files, (file) => [`${words.sameAs} ${file.same_as}`, file.note ? `. ${file.note}` : ""]);
  list("renamed", result.renamed, (file) => [file.image]);
  list("passed_over", result.passed_over);
}
