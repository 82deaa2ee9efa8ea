// reading/unsent.html: on any page, send what waits and show what is left.
import { outbox } from "./outbox.js";

const notice = document.getElementById("unsent");
/**
 * @param {string} name
 * @param {ParentNode} root
 */
const part = (name, root = notice) => root.querySelector(`[data-${name}]`);
let listed = "";

/** @param {Entry} entry */
function refusedRow(entry) {
  const row = /** @type {DocumentFragment} */ (notice.querySelector("template").content.cloneNode(true));
  part("reason", row).textContent = entry.refusal;
  part("summary", row).textContent = entry.summary;
  Object.assign(part("study", row), { textContent: entry.study.title, href: entry.study.url });
  part("resend", row).onclick = () => outbox.resend(entry);
  part("discard", row).onclick = ({ target }) => confirm(target.dataset.discard) && outbox.discard(entry);
  return row;
}

function show() {
  const { waiting, refused, atRisk, trouble, late } = outbox;
  notice.hidden = !waiting.length && !refused.length && !late.size;
  part("late").hidden = !late.size;
  part("late-count").textContent = String(late.size);
  part("late-studies").textContent = [...new Set([...late.values()].map((study) => study.title))].join(", ");
  part("waiting").hidden = !waiting.length;
  part("count").textContent = String(waiting.length);
  part("kept").hidden = atRisk;
  part("unkept").hidden = !atRisk;
  part("sign-in").hidden = trouble !== "signed-out";
  const ids = refused.map((entry) => entry.body.submission_id).join();
  if (ids !== listed) part("refusals").replaceChildren(...refused.map(refusedRow));
  listed = ids;
}

outbox.addEventListener("change", show);
show();
outbox.send();
