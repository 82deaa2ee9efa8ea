// A worker that makes a smaller copy of a picture, in which each pixel is the mean of all that it covers.
// A browser's own resizing may skip pixels, whatever quality is asked for, and a fine vessel with them.

const ROWS_AT_ONCE = 64;
// Weights are 256ths, so that two channels are summed in one 32-bit number without running into each other.
const WHOLE = 256;
const EVEN = 0x00ff00ff;
const HALVES = 0x00800080;

/**
 * For each of `to` pixels, the first of `from` that it covers, and the weights from there on.
 * @param {number} from
 * @param {number} to
 */
function coverage(from, to) {
  const span = from / to;
  return Array.from({ length: to }, (_, target) => {
    const start = target * span;
    /** @param {number} edge */
    const upTo = (edge) => Math.round(WHOLE * Math.min(1, Math.max(0, (edge - start) / span)));
    const weights = [];
    for (let at = Math.floor(start); upTo(at) < WHOLE; at++) weights.push(upTo(at + 1) - upTo(at));
    return { first: Math.floor(start), weights };
  });
}

/**
 * The weighted mean of pixels that lie `stride` apart.
 * @param {Int32Array} pixels
 * @param {number} at
 * @param {number} stride
 * @param {number[]} weights
 */
function mean(pixels, at, stride, weights) {
  let even = HALVES;
  let odd = HALVES;
  for (let step = 0; step < weights.length; step++, at += stride) {
    even = (even + Math.imul(pixels[at] & EVEN, weights[step])) | 0;
    odd = (odd + Math.imul((pixels[at] >> 8) & EVEN, weights[step])) | 0;
  }
  return ((even >> 8) & EVEN) | (odd & ~EVEN);
}

/**
 * @param {Int32Array} band
 * @param {number} offset
 * @param {number[]} weights
 * @param {Int32Array} wide
 * @param {ReturnType<typeof coverage>} columns
 * @param {Int32Array} row
 */
function shrinkRow(band, offset, weights, wide, columns, row) {
  for (let x = 0; x < wide.length; x++) wide[x] = mean(band, offset + x, wide.length, weights);
  for (let x = 0; x < columns.length; x++) row[x] = mean(wide, columns[x].first, 1, columns[x].weights);
}

/**
 * Against fingerprinting, some browsers give false pixels to a script.
 * @param {OffscreenCanvasRenderingContext2D} context
 */
function readsTrue(context) {
  context.fillStyle = "rgb(200, 120, 40)";
  context.fillRect(0, 0, 1, 1);
  return context.getImageData(0, 0, 1, 1).data.join() === "200,120,40,255";
}

/**
 * In bands, since a phone allows no canvas the size of a large photograph.
 * @param {ImageBitmap} picture
 * @param {number} width
 * @param {number} height
 */
function shrink(picture, width, height) {
  const [columns, rows] = [coverage(picture.width, width), coverage(picture.height, height)];
  const bandHeight = Math.ceil((ROWS_AT_ONCE * picture.height) / height) + 2;
  const context = new OffscreenCanvas(picture.width, bandHeight).getContext("2d", { willReadFrequently: true });
  if (!readsTrue(context)) throw new Error("Pixels cannot be read.");
  context.globalCompositeOperation = "copy";
  const [copy, wide] = [new ImageData(width, height), new Int32Array(picture.width)];
  let band, top;
  for (const [y, { first, weights }] of rows.entries()) {
    if (y % ROWS_AT_ONCE === 0) {
      top = first;
      context.drawImage(picture, 0, -top);
      band = new Int32Array(context.getImageData(0, 0, picture.width, bandHeight).data.buffer);
    }
    shrinkRow(band, (first - top) * picture.width, weights, wide, columns, new Int32Array(copy.data.buffer, 4 * y * width));
  }
  return copy;
}

// Answers on the message's port with the copy, or with null.
onmessage = async ({ data: { file, width, height }, ports: [port] }) => {
  let picture;
  try {
    picture = await createImageBitmap(file);
    const copy = await createImageBitmap(shrink(picture, width, height));
    port.postMessage(copy, [copy]);
  } catch {
    port.postMessage(null);
  } finally {
    picture?.close();
  }
};
