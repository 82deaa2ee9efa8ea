// A worker that makes a smaller copy of a picture, in which each pixel is the mean of all that it covers.
// A browser's own resizing may skip pixels, whatever quality is asked for, and a fine vessel with them.

const ROWS_AT_ONCE = 64;
const CHANNELS = 4;

// For each of `to` pixels, those of `from` that it covers, as [position, weight].
function coverage(from, to) {
  const span = from / to;
  return Array.from({ length: to }, (_, target) => {
    const [start, end] = [target * span, Math.min(from, (target + 1) * span)];
    const covered = [];
    for (let at = Math.floor(start); at < end; at++) covered.push([at, (Math.min(end, at + 1) - Math.max(start, at)) / span]);
    return covered;
  });
}

function addRow(sums, row, weight) {
  for (let at = 0; at < sums.length; at++) sums[at] += weight * row[at];
}

function narrowRow(sums, columns, row) {
  for (let x = 0; x < columns.length; x++) {
    for (let channel = 0; channel < CHANNELS; channel++) {
      let mean = 0;
      for (const source of columns[x]) mean += source[1] * sums[source[0] * CHANNELS + channel];
      row[x * CHANNELS + channel] = mean;
    }
  }
}

// Against fingerprinting, some browsers give false pixels to a script.
function readsTrue(context) {
  context.fillStyle = "rgb(200, 120, 40)";
  context.fillRect(0, 0, 1, 1);
  return context.getImageData(0, 0, 1, 1).data.join() === "200,120,40,255";
}

// In bands, since a phone allows no canvas the size of a large photograph.
function shrink(picture, width, height) {
  const [columns, rows] = [coverage(picture.width, width), coverage(picture.height, height)];
  const bandHeight = Math.ceil((ROWS_AT_ONCE * picture.height) / height) + 2;
  const context = new OffscreenCanvas(picture.width, bandHeight).getContext("2d", { willReadFrequently: true });
  if (!readsTrue(context)) throw new Error("Pixels cannot be read.");
  const [copy, sums] = [new ImageData(width, height), new Float32Array(picture.width * CHANNELS)];
  let band, top;
  for (const [y, covered] of rows.entries()) {
    if (y % ROWS_AT_ONCE === 0) {
      top = covered[0][0];
      context.clearRect(0, 0, picture.width, bandHeight);
      context.drawImage(picture, 0, -top);
      band = context.getImageData(0, 0, picture.width, bandHeight).data;
    }
    sums.fill(0);
    for (const [at, weight] of covered) addRow(sums, band.subarray((at - top) * sums.length), weight);
    narrowRow(sums, columns, copy.data.subarray(y * width * CHANNELS));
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
