// Keyboard shortcuts that work on any layout.

const MODIFIERS = ["Shift", "CapsLock", "NumLock", "Control", "Alt", "AltGraph", "Meta"];
/** @type {Record<string, string>} */
const SIGNS = { "=": "+", _: "-" }; // the other sign on the same key
const TEXT_FIELDS = "textarea, select, input:not([type=checkbox], [type=radio], [type=range])";

/**
 * The shortcut that a key press means: a digit, a capital, or the key's name. Null while the user is typing.
 * @param {KeyboardEvent} event
 */
export function shortcut(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.defaultPrevented) return null;
  if (!event.key || MODIFIERS.includes(event.key) || event.target.matches?.(TEXT_FIELDS)) return null;
  // A sign or an arrow means itself, also on a digit's key: the French -, the Swiss and Czech +, the keypad's arrows.
  if (/^([\d+-]|Arrow\w+)$/.test(event.key)) return event.key;
  // Otherwise by position, because AZERTY and Czech need Shift for their digits.
  const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code);
  if (digit) return digit[1];
  if (/^[a-z]$/i.test(event.key)) return event.key.toUpperCase();
  if (/^\p{L}$/u.test(event.key) && event.code.startsWith("Key")) return event.code.slice(3);
  return SIGNS[event.key] ?? event.key;
}

/** @param {Element} element */
export function isUsable(element) {
  const dialog = document.querySelector("dialog[open]");
  return (!dialog || dialog.contains(element)) && !element.closest("[inert]") && element.getClientRects().length > 0;
}

// The French 4 gives ' and the German 7 gives /. With either, Firefox starts a search that takes the keys that follow.
// On the window, so that it comes after every shortcut.
addEventListener("keydown", (event) => {
  if (["'", "/"].includes(event.key) && /^\d$/.test(shortcut(event))) event.preventDefault();
});
