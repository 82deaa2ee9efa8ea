// A mask as runs down each column, so that its cost follows its outline and not the size of its picture.

/** @typedef {number[]} Edges the rows at which one column's marked runs start and end, in turn */
/** @typedef {Map<number, Edges>} Columns */

const ZERO = "0".charCodeAt(0);
const [MORE, NEGATIVE, BITS] = [32, 16, 31];

/**
 * COCO's letters give five bits each, lowest first. From the fourth on, a count is the change from the last but one.
 * @param {string} text
 */
function countsIn(text) {
  /** @type {number[]} */
  const counts = [];
  let [value, weight] = [0, 1];
  for (const letter of text) {
    const code = letter.charCodeAt(0) - ZERO;
    value += (code & BITS) * weight;
    weight *= 32;
    if (code & MORE) continue;
    counts.push(value - (code & NEGATIVE ? weight : 0) + (counts.length > 2 ? counts.at(-2) : 0));
    [value, weight] = [0, 1];
  }
  return counts;
}

/** @param {number} value */
function lettersFor(value) {
  const [bits, rest] = [value & BITS, value >> 5];
  const isLast = rest === (bits & NEGATIVE ? -1 : 0);
  /** @type {string} */
  const following = isLast ? "" : lettersFor(rest);
  return String.fromCharCode(ZERO + bits + (isLast ? 0 : MORE)) + following;
}

/**
 * The rows that `keeps` accepts, given whether each of the two columns marks them.
 * @param {Edges} first
 * @param {Edges} second
 * @param {(inFirst: boolean, inSecond: boolean) => boolean} keeps
 */
export function combine(first, second, keeps) {
  const edges = [];
  for (let i = 0, j = 0; i < first.length || j < second.length; ) {
    const row = Math.min(first[i] ?? Infinity, second[j] ?? Infinity);
    if (first[i] === row) i++;
    if (second[j] === row) j++;
    if (keeps(i % 2 === 1, j % 2 === 1) !== (edges.length % 2 === 1)) edges.push(row);
  }
  return edges;
}

// It never changes, so undo only has to keep the earlier one.
export class Mask {
  /** @type {Rle | undefined} */
  #rle;

  /**
   * @param {number} width
   * @param {number} height
   * @param {Columns} columns only those with marks
   */
  constructor(width, height, columns = new Map()) {
    this.width = width;
    this.height = height;
    this.columns = columns;
  }

  /** @param {Rle} rle */
  static of(rle) {
    const [height, width] = rle.size;
    const mask = new Mask(width, height);
    let at = 0;
    countsIn(rle.counts).forEach((count, place) => {
      const end = at + count;
      while (place % 2 && at < end) {
        const x = Math.floor(at / height);
        const stop = Math.min(end, (x + 1) * height);
        if (!mask.columns.has(x)) mask.columns.set(x, []);
        mask.columns.get(x).push(at - x * height, stop - x * height);
        at = stop;
      }
      at = end;
    });
    mask.#rle = { size: rle.size, counts: rle.counts };
    return mask;
  }

  get isEmpty() {
    return this.columns.size === 0;
  }

  /** @returns {Rle} */
  get rle() {
    return (this.#rle ??= { size: [this.height, this.width], counts: this.#encoded() });
  }

  #encoded() {
    const ends = [];
    for (const x of Int32Array.from(this.columns.keys()).sort()) {
      for (const row of this.columns.get(x)) {
        if (ends.at(-1) === x * this.height + row) ends.pop(); // the run goes on from the column before
        else ends.push(x * this.height + row);
      }
    }
    if (ends.at(-1) !== this.width * this.height) ends.push(this.width * this.height);
    const counts = ends.map((end, place, all) => end - (all[place - 1] ?? 0));
    return counts.map((count, place) => lettersFor(count - (place > 2 ? counts[place - 2] : 0))).join("");
  }

  /**
   * This very mask, if the shape changes nothing.
   * @param {Columns} shape
   * @param {boolean} adds or else it erases
   */
  painted(shape, adds) {
    const columns = new Map(this.columns);
    let changed = false;
    for (const [x, edges] of shape) {
      const before = columns.get(x) ?? [];
      const after = combine(before, edges, (marked, inShape) => (inShape ? adds : marked));
      changed ||= after.length !== before.length || after.some((row, place) => row !== before[place]);
      if (after.length) columns.set(x, after);
      else columns.delete(x);
    }
    return changed ? new Mask(this.width, this.height, columns) : this;
  }
}
