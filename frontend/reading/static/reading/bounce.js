// The second half of a double Enter, click or tap would act on whatever the first has just brought into view.

const DOUBLE_MS = 500;
let lastEnter = -Infinity;

// Call once for each Enter, however it was given.
export function isBounce() {
  if (performance.now() - lastEnter < DOUBLE_MS) return true;
  lastEnter = performance.now();
  return false;
}

// The rater has done something else, so their next Enter is meant.
export function rearm() {
  lastEnter = -Infinity;
}

/**
 * `scene` gives a text that changes with what is under the pointer.
 * @param {() => string} scene
 */
export function ignoreClicksThrough(scene) {
  /** @type {string} */
  let atFirstClick;
  /** @param {MouseEvent} event */
  const check = (event) => {
    if (event.detail === 1) atFirstClick = scene();
    if (event.detail < 2 || atFirstClick === scene()) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", check, true);
}
