// A touch screen shows words in place of keys, until someone uses a keyboard with it. site.css has the same rule.

const MARK = "has-keyboard";
const touchScreen = matchMedia("(pointer: coarse)");
const page = document.documentElement;
// A keyboard on the screen types only into these, and has no key that leaves them but Enter.
const TEXT_FIELDS = "textarea, input:not([type=checkbox], [type=radio], [type=range])";
const KEYBOARD_KEYS = /^(.|Tab|Escape|Enter|Backspace|Arrow\w+)$/u; // and not a tablet's own, such as the volume

export const showsKeys = () => !touchScreen.matches || page.classList.contains(MARK);

/** @param {KeyboardEvent} event */
function noticeKeyboard({ key, target }) {
  const isReal = target.matches?.(TEXT_FIELDS) ? ["Tab", "Escape"].includes(key) : KEYBOARD_KEYS.test(key);
  if (showsKeys() || !isReal) return;
  page.classList.add(MARK);
  try {
    sessionStorage.setItem(MARK, "1"); // only for this tab, since a tablet's keyboard comes off
  } catch {}
}

try {
  page.classList.toggle(MARK, Boolean(sessionStorage.getItem(MARK)));
} catch {} // without storage, each page starts with words
addEventListener("keydown", noticeKeyboard, true);
