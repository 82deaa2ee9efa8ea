// A mask's outlines, along the borders of its pixels.
import { combine } from "./mask.js";

/** @typedef {import("./mask.js").Mask} Mask */

/** @type {WeakMap<Mask, number[][]>} */
const known = new WeakMap();

/**
 * Closed loops, each as x, y, x, y… Filled by the even-odd rule, they give the mask.
 * @param {Mask} mask
 */
export function outlinesOf(mask) {
  if (!known.has(mask)) known.set(mask, joined(borders(mask), mask.height + 1));
  return known.get(mask);
}

/**
 * By corner, the corners that a border leads to, with the marked side on its right.
 * @param {Mask} mask
 */
function borders({ columns, height }) {
  /** @type {Map<number, number[]>} */
  const next = new Map();
  /** @type {(from: number, to: number) => unknown} */
  const lead = (from, to) => next.get(from)?.push(to) ?? next.set(from, [to]);
  /** @type {(edges: number[], each: (top: number, bottom: number) => void) => void} */
  const runs = (edges, each) => {
    for (let place = 0; place < edges.length; place += 2) each(edges[place], edges[place + 1]);
  };
  for (const [x, edges] of columns) {
    const [left, right] = [x * (height + 1), (x + 1) * (height + 1)];
    /** @param {number} neighbour */
    const beyond = (neighbour) => combine(edges, columns.get(neighbour) ?? [], (own, other) => own && !other);
    runs(edges, (top, bottom) => (lead(left + top, right + top), lead(right + bottom, left + bottom)));
    runs(beyond(x - 1), (top, bottom) => lead(left + bottom, left + top));
    runs(beyond(x + 1), (top, bottom) => lead(right + top, right + bottom));
  }
  return next;
}

/**
 * @param {Map<number, number[]>} next
 * @param {number} rows
 */
function joined(next, rows) {
  const loops = [];
  for (const [start, open] of next) {
    if (!open.length) continue;
    const loop = [];
    for (let corner = start; next.get(corner).length; corner = next.get(corner).pop()) loop.push(Math.floor(corner / rows), corner % rows);
    loops.push(loop);
  }
  return loops.sort((one, other) => other.length - one.length);
}
