// The pixels that a stroke covers: those whose centres lie in its shape. Points are in the picture's own pixels.
import { combine } from "./mask.js";

/** @typedef {import("./mask.js").Columns} Columns */
/** @typedef {{ x: number, y: number }} Point */
/** @typedef {{ width: number, height: number }} Frame */

/**
 * @param {Columns} columns
 * @param {Frame} frame
 * @param {number} x
 * @param {number} top
 * @param {number} bottom
 */
function addRun(columns, frame, x, top, bottom) {
  const run = [Math.max(0, Math.round(top)), Math.min(frame.height, Math.round(bottom))];
  if (run[0] < run[1]) columns.set(x, combine(columns.get(x) ?? [], run, (one, other) => one || other));
}

/**
 * The first column whose centre lies between the two, and the one after the last.
 * @param {Frame} frame
 * @param {number} one
 * @param {number} other
 */
const between = (frame, one, other) => [
  Math.max(0, Math.round(Math.min(one, other))),
  Math.min(frame.width, Math.round(Math.max(one, other))),
];

/**
 * @param {Point} from
 * @param {Point} to
 * @param {number} x
 */
const heightAt = (from, to, x) => from.y + ((to.y - from.y) * (x - from.x)) / (to.x - from.x);

/**
 * All that the loop goes round, so that one which overshoots its start leaves no hole.
 * @param {Point[]} points
 * @param {Frame} frame
 */
export function lasso(points, frame) {
  /** @type {Map<number, { y: number, turn: number }[]>} */
  const crossings = new Map();
  points.forEach((from, place) => {
    const to = points[(place + 1) % points.length];
    for (let [x, end] = between(frame, from.x, to.x); x < end; x++) {
      if (!crossings.has(x)) crossings.set(x, []);
      crossings.get(x).push({ y: heightAt(from, to, x + 0.5), turn: Math.sign(to.x - from.x) });
    }
  });
  /** @type {Columns} */
  const columns = new Map();
  for (const [x, own] of crossings) {
    let winding = 0;
    own.sort((one, other) => one.y - other.y).forEach(({ y, turn }, place) => {
      if (winding) addRun(columns, frame, x, own[place - 1].y, y);
      winding += turn;
    });
  }
  return columns;
}

/**
 * All within `radius` of the line. One point gives a disc.
 * @param {Point[]} points
 * @param {number} radius
 * @param {Frame} frame
 */
export function brush(points, radius, frame) {
  /** @type {Columns} */
  const columns = new Map();
  points.forEach((to, place) => {
    const from = points[Math.max(0, place - 1)];
    const length = Math.hypot(to.x - from.x, to.y - from.y) || 1;
    const sides = [radius / length, -radius / length].map((away) =>
      [from, to].map(({ x, y }) => ({ x: x + away * (from.y - to.y), y: y + away * (to.x - from.x) })),
    );
    for (let [x, end] = between(frame, Math.min(from.x, to.x) - radius, Math.max(from.x, to.x) + radius); x < end; x++) {
      const centre = x + 0.5;
      const reached = [];
      for (const cap of [from, to]) {
        const half = Math.sqrt(radius ** 2 - (centre - cap.x) ** 2);
        if (half >= 0) reached.push(cap.y - half, cap.y + half);
      }
      for (const [start, stop] of sides) if (start.x < centre !== stop.x < centre) reached.push(heightAt(start, stop, centre));
      addRun(columns, frame, x, Math.min(...reached), Math.max(...reached));
    }
  });
  return columns;
}
