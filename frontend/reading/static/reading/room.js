// The reading room: which image is in view, and what each key does.
import { shortcut } from "../keys.js";
import { showAdvice } from "./advice.js";
import { ignoreClicksThrough, isBounce, rearm } from "./bounce.js";
import { caseView } from "./case_view.js";
import { draft } from "./draft.js";
import { earlier } from "./earlier.js";
import { showFeedback } from "./feedback.js";
import { afterPaint, outbox } from "./outbox.js";
import { holdPictures, passOn } from "./pictures.js";
import { byId, settings, summaryOf, text } from "./settings.js";
import { interlude, say, showOnly, showStatus } from "./status.js";
import { supply } from "./supply.js";

const GLANCE_SECONDS = 0.4; // an untouched form that is submitted sooner has not been looked at
const RETRY_MS = 3000;
const PREPARED = 3;

const main = byId("main");
/** @type {Item | null} */
let item = null; // the assignment or earlier reading in view
let sheet = settings.startsWithInstructions ? "instructions" : null; // the one that is open in the form's place
let warnedOfChange = false;
let loadFailed = false;
let awaitsNextRound = false; // the answer in view is on its way, and the case comes back once it has arrived

const isEarlier = () => Boolean(item?.answers);
const isSeen = () => Boolean(item) && caseView.hasLoaded;
const hasUnsavedChange = () => isEarlier() && draft.changed;
const hasFailed = () => loadFailed && !isSeen();
const givesFeedback = () => isEarlier() && item.training && !item.refused;
const stepsBack = () => earlier.readings.findIndex(({ id }) => id === item?.id) + 1;
const sheetInView = () => sheet ?? (givesFeedback() ? "feedback" : !item && supply.finished ? "earlier" : "form");

function state() {
  if (!item) return interlude();
  if (awaitsNextRound) return outbox.trouble ?? "locking";
  if (!isSeen()) return hasFailed() ? (supply.trouble ?? "failed") : "loading";
  if (givesFeedback()) return "feedback";
  return isEarlier() ? "correcting" : "reading";
}

function heading() {
  if (!item) return text("waiting");
  if (isEarlier()) return stepsBack() ? text("correcting", { steps: stepsBack() }) : text("correctingOlder");
  if (item.own) return text("again");
  return item.training ? text("training") : text("reading", { number: supply.done + 1 });
}

function showDelivery() {
  showStatus(state(), { unsavedChange: hasUnsavedChange(), canGoBack: !item && earlier.readings.length > 0 });
}

function render() {
  const [seen, shown] = [isSeen(), sheetInView()];
  showDelivery();
  showOnly("sheet", shown);
  showOnly("when", item?.is_followed && !draft.flag ? "locks" : isEarlier() ? "earlier" : "new");
  main.dataset.assignment = String(item?.id ?? "");
  main.classList.toggle("sheet-opened", sheet !== null);
  main.querySelector("[data-answers]").inert = !seen || awaitsNextRound;
  byId("comment").disabled = byId("flag").disabled = !item || awaitsNextRound;
  byId("flag").classList.toggle("flagged", Boolean(draft.flag));
  byId("resume").hidden = !isEarlier();
  byId("default-hint").hidden = isEarlier();
  if (byId("heading").textContent !== heading()) byId("heading").textContent = heading(); // screen readers announce it
  if (shown === "feedback") showFeedback(earlier.readings[stepsBack() - 1] ?? item);
  if (shown === "earlier") earlier.list();
  draft.timing = seen && !document.hidden && shown !== "instructions" && shown !== "earlier";
}

function loadPicture() {
  caseView.show(item);
  for (const image of caseView.images.filter(({ complete }) => !complete)) {
    image.addEventListener("load", render);
    image.addEventListener("error", () => {
      loadFailed ||= caseView.images.includes(image);
      render();
      supply.refill(); // the image may have been withdrawn, or the connection lost
      setTimeout(() => caseView.images.includes(image) && loadPicture(), RETRY_MS);
    });
  }
  render();
}

function lookAhead() {
  const back = earlier.readings[stepsBack()];
  const coming = supply.ahead.filter(({ id }) => id !== item?.id);
  const cases = holdPictures([...coming, isSeen() && item, back].filter(Boolean));
  for (const images of cases.slice(0, Math.min(PREPARED, coming.length))) caseView.prepare(images);
}

/** @param {Item | undefined} next */
function view(next) {
  if (item && next?.after === item.id) passOn(item, next);
  [item, warnedOfChange, loadFailed, awaitsNextRound] = [next ?? null, false, false, false];
  byId("comment").blur();
  if (sheet !== "instructions") sheet = null;
  showAdvice(item);
  draft.open(item);
  loadPicture();
  if (draft.flag) say(text("flagged", { reason: draft.flag }), "warn");
  else if (isEarlier() && settings.unblinded) say(text("unblinded"), "warn");
  else if (isEarlier() && supply.batch?.closed) say(text("closed"), "warn");
  else say(item?.own && !isEarlier() ? text("keepOrChange") : "");
  afterPaint(lookAhead);
}

/**
 * Move without submitting. Null is the new image.
 * @param {Item | null} reading
 */
function goTo(reading) {
  if (awaitsNextRound) return;
  if (hasUnsavedChange() && !warnedOfChange) {
    warnedOfChange = true;
    openSheet(null);
    return say(text("unsavedCorrection"), "warn");
  }
  if (item && !isEarlier()) draft.setAside(item);
  sheet = null;
  view(reading ?? supply.ahead[0]);
}

async function back() {
  const from = item;
  const answered = earlier.readings[stepsBack()] || !earlier.hasMore || (await earlier.loadOlder());
  const reading = earlier.readings[stepsBack()];
  if (item !== from) return;
  if (reading) goTo(reading);
  else say(text(answered ? "noEarlier" : "noConnection"), "warn");
}

function submit() {
  const [correcting, missing] = [isEarlier(), isSeen() ? draft.missing() : []];
  const flagsUnseen = draft.flag && !correcting && ["loading", "failed"].includes(state());
  if (correcting && !draft.changed && !item.refused) view(supply.ahead[0]);
  else if (!isSeen() && !flagsUnseen) say(text("unseen"), "warn");
  else if (draft.mistyped().length) say(text("mistyped", { questions: draft.mistyped().join(", ") }), "bad");
  else if (missing.length) say(text("missing", { questions: missing.join(", ") }), "bad");
  else if (!draft.flag && draft.unseen().length) showUnseen();
  else if (correcting || draft.changed || draft.seconds >= GLANCE_SECONDS) send();
}

function showUnseen() {
  say(text("offScreen", { count: draft.unseen().length }), "warn");
  draft.revealUnseen();
}

// The revision that the rater saw. The list knows its number, unless it has since been changed elsewhere.
function revisionInView() {
  const listed = earlier.readings[stepsBack() - 1];
  /** @param {Item} reading */
  const contentOf = (reading) => [summaryOf(reading), ...settings.questions.map(({ key }) => reading.marks?.[key]?.counts)].join();
  return (listed && contentOf(listed) === contentOf(item) ? listed : item).revision;
}

function send() {
  const objection = draft.drawing?.objection(Boolean(draft.flag));
  if (objection) return say(objection, "bad");
  const [correcting, { id, image_url, training, seal, read_at, pictures, details, round, advice, own, after, is_followed }] = [isEarlier(), item];
  const body = { ...draft.submission(isSeen()), seal, corrects: correcting ? revisionInView() : 0 };
  const url = settings.readingUrl.replace("/0/", `/${id}/`);
  const first = !correcting || Boolean(item.first);
  const assignment = { id, image_url, training, seal, read_at, pictures, details, round, advice, own, after, is_followed };
  outbox.add({ url, study: settings.study, assignment, first, summary: summaryOf(body), body });
  if (is_followed && !body.flag) {
    awaitsNextRound = true;
    say(text("locking"));
    return render();
  }
  view(training && !body.flag ? earlier.readings.find((reading) => reading.id === id) : supply.ahead[0]);
  if (correcting) say(text(body.flag ? "correctedFlagged" : "corrected"));
}

function submitFlag() {
  const [flagged, before, reason] = [item, draft.flag, byId("reason").value.trim()];
  if (!reason) return say(text("needsReason"), "bad");
  draft.flag = reason;
  openSheet(null);
  submit();
  if (item !== flagged) return;
  draft.flag = before; // it was refused, so it must not go with a later answer
  say(text("notFlagged"), "warn");
  render();
}

// After a reload, the rater finds their unsaved change as they left it.
function resumeCorrection() {
  const { reading, content } = draft.interrupted;
  draft.interrupted = null;
  if (supply.isPutAway(reading)) return say(text("changeDropped"), "bad");
  goTo(reading);
  draft.content = content;
  say(text("unsavedCorrection"), "warn");
  warnedOfChange = true;
}

/** @param {string | null} name */
function openSheet(name) {
  sheet = name === sheet ? null : name;
  if (!draft.flag) say();
  if (sheet === "flag") {
    chooseReason(draft.flag);
    byId("unflag").hidden = !draft.flag;
  }
  render();
  if (sheet) main.querySelector(`[data-sheet=${sheet}] .sheet-body[tabindex]`)?.focus({ focusVisible: false });
}

/** @param {string} reason */
function chooseReason(reason) {
  byId("reason").value = reason;
  for (const button of main.querySelectorAll("button[data-reason]")) button.setAttribute("aria-pressed", String(button.dataset.reason === reason));
}

function enter() {
  if (isBounce() || awaitsNextRound) return;
  if (sheet === "flag") submitFlag();
  else if (sheet) openSheet(null);
  else if (givesFeedback()) goTo(null);
  else if (hasFailed()) loadPicture();
  else if (item) submit();
}

/** @type {Record<string, (event: KeyboardEvent | MouseEvent) => unknown>} */
const COMMANDS = {
  Enter: enter,
  Escape: () => (sheet ? openSheet(null) : isEarlier() && goTo(null)),
  Backspace: (event) => (event.shiftKey ? isEarlier() && goTo(earlier.readings[stepsBack() - 2]) : back()),
  D: () => openSheet("guide"),
  I: () => openSheet("instructions"),
  "?": () => openSheet("instructions"),
  L: () => openSheet("earlier"),
  F: () => item && !awaitsNextRound && !givesFeedback() && openSheet("flag"),
  " ": (event) => (event.shiftKey ? caseView.rearrange() : caseView.flip()),
  M: () => byId(sheet === "flag" ? "reason" : "comment").focus(),
};

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.repeat) return event.preventDefault();
  if (event.key !== "Enter") rearm();
  const isTyping = event.target === byId("comment") || event.target === byId("reason");
  const leaves = event.key === "Escape" || (event.key === "Enter" && !event.shiftKey && event.target === byId("comment"));
  if (isTyping && leaves && !event.isComposing) {
    event.preventDefault();
    return event.target.blur();
  }
  const key = shortcut(event);
  if (!key || (key === "Enter" && event.target.matches("a, button"))) return;
  if (key === " " && (caseView.images.length < 2 || event.target.matches("button, input, [tabindex]"))) return;
  if (key in COMMANDS) {
    event.preventDefault();
    if (!event.repeat) COMMANDS[key](event);
  } else if (sheet === "flag" || sheet === "guide") {
    const target = [...main.querySelectorAll(`[data-sheet=${sheet}] [data-jump]`)].find(({ dataset }) => dataset.jump === key);
    target?.click();
    target?.scrollIntoView({ block: sheet === "guide" ? "start" : "nearest" });
  }
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  const { command, reading, reason } = button.dataset;
  if (button.type === "button" && command !== "Enter") rearm();
  if (command) COMMANDS[command](event);
  else if (reading) goTo(earlier.readings.find(({ id }) => id === Number(reading)));
  else if (reason) chooseReason(reason);
  else if (button.closest(".examples")) button.setAttribute("aria-pressed", String(button.getAttribute("aria-pressed") !== "true"));
});

// A clicked control gives the focus back, so that Enter still submits and the arrows pan instead of changing an answer.
document.addEventListener("pointerup", () => {
  const release = () => document.activeElement.matches("button, input:not(#reason, [type=text], [type=search])") && document.activeElement.blur();
  addEventListener("click", () => setTimeout(release), { once: true });
});

ignoreClicksThrough(() => `${item?.id} ${sheetInView()}`);

for (const id of ["form", "flag-form"]) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    enter();
  });
  byId(id).addEventListener("input", rearm);
}
byId("comment").addEventListener("input", showDelivery);
function answerChanged() {
  warnedOfChange = false;
  if (!draft.flag) say();
  showDelivery();
}
byId("form").addEventListener("change", ({ target }) => target.type !== "text" && answerChanged());
byId("form").addEventListener("input", ({ target }) => target.type === "text" && answerChanged());
byId("reason").addEventListener("input", ({ target }) => chooseReason(target.value));
byId("unflag").addEventListener("click", () => {
  draft.flag = "";
  say();
  openSheet(null);
});
byId("more").addEventListener("click", async () => ((await earlier.loadOlder()) ? render() : say(text("noConnection"), "warn")));

document.addEventListener("visibilitychange", render);
addEventListener("pagehide", () => {
  if (item && !isEarlier()) draft.setAside(item);
  draft.keepForReload(hasUnsavedChange() ? item : null);
});
addEventListener("beforeunload", (event) => hasUnsavedChange() && event.preventDefault());

outbox.addEventListener("change", () => {
  if (awaitsNextRound && outbox.refused.some(({ assignment }) => assignment.id === item.id)) view(supply.ahead[0]);
  render();
});
outbox.addEventListener("delivered", ({ detail: { entry, receipt } }) => {
  if (awaitsNextRound && entry.assignment.id === item.id) view(receipt.then ?? supply.ahead[0]);
});
outbox.addEventListener("added", ({ detail: { entry, here } }) => {
  if (here || entry.assignment.id !== item?.id || isEarlier()) return;
  view(supply.ahead[0]);
  say(text("readElsewhere"));
});

supply.addEventListener("change", () => {
  if (supply.batch && supply.batch.setup !== settings.setup && !outbox.atRisk && !isEarlier()) return location.reload();
  if (awaitsNextRound) return render();
  if (isEarlier() && !draft.changed && supply.isPutAway(earlier.delivered(item))) return view(supply.ahead[0]);
  // An image is not taken from under the rater's eyes just because its reservation lapsed.
  const isGone = item && !isEarlier() && !supply.ahead.some(({ id }) => id === item.id);
  if (item ? isGone && (!isSeen() || supply.batch.closed || supply.batch.paused) : supply.ahead.length) return view(supply.ahead[0]);
  render();
  lookAhead();
});

await outbox.send();
await supply.refill(); // first, since it decides which readings are put away
await earlier.loadOlder();
if (draft.interrupted) resumeCorrection();
render();
