// How marks look. Each layer has its own colour, hatching and label, so colour alone never tells them apart.
import { outlinesOf } from "./outlines.js";

/** @typedef {import("./mask.js").Mask} Mask */

const COLOURS = ["#00e5ff", "#ffea00", "#76ff03", "#ff80ff", "#ffffff", "#ffab40", "#82b1ff"];
const HATCHES = ["M0 1L1 0", "M0 0L1 1", "M0 .5H1", "M.5 0V1", "M.45 .5H.55", "M.3 .5H.7M.5 .3V.7", "M.3 .3L.7 .7M.3 .7L.7 .3", "M.25 .6L.5 .35L.75 .6"];
const HATCH_PIXELS = 16;
const SMALLEST_STEP = 0.75; // on screen; a finer outline costs time and looks the same
const SMALLEST_MARK = 4;

/** @param {number} style */
export const colourOf = (style) => COLOURS[style % COLOURS.length];

/**
 * @param {number} style
 * @param {number} side
 */
function hatch(style, side) {
  const tile = Object.assign(document.createElement("canvas"), { width: side, height: side });
  const pen = Object.assign(tile.getContext("2d"), { strokeStyle: colourOf(style), lineWidth: 1.3 / side, lineCap: "round" });
  pen.scale(side, side);
  pen.stroke(new Path2D(HATCHES[style % HATCHES.length]));
  return tile;
}

/**
 * A sample of a layer, to stand beside its name.
 * @param {number} style
 */
export function swatch(style) {
  const canvas = Object.assign(document.createElement("canvas"), { width: 20, height: 20, className: "swatch" });
  const pen = canvas.getContext("2d");
  Object.assign(pen, { fillStyle: pen.createPattern(hatch(style, 10), "repeat"), strokeStyle: colourOf(style), lineWidth: 3 });
  pen.fillRect(0, 0, 20, 20);
  pen.strokeRect(0, 0, 20, 20);
  return canvas;
}

/**
 * An empty canvas that covers the stage, measured in the page's pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function cleared(canvas) {
  const { clientWidth, clientHeight } = canvas.parentElement;
  const [width, height] = [clientWidth, clientHeight].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, clientWidth + 1, clientHeight + 1);
  return Object.assign(pen, { lineCap: "round", lineJoin: "round" });
}

/**
 * The outlines as they lie on the stage, and the top of each.
 * @param {Mask} mask
 * @param {DOMMatrix} placement
 */
function placed(mask, { a, b, c, d, e, f }) {
  const [path, tops] = [new Path2D(), /** @type {{ x: number, y: number }[]} */ ([])];
  for (const loop of outlinesOf(mask)) {
    let [lastX, lastY, corners, top] = [Infinity, Infinity, 0, { x: 0, y: Infinity }];
    for (let place = 0; place < loop.length; place += 2) {
      const [x, y] = [a * loop[place] + c * loop[place + 1] + e, b * loop[place] + d * loop[place + 1] + f];
      if (Math.abs(x - lastX) + Math.abs(y - lastY) < 2 * SMALLEST_STEP) continue;
      if (corners++) path.lineTo(x, y);
      else path.moveTo(x, y);
      if (y < top.y) top = { x, y };
      [lastX, lastY] = [x, y];
    }
    path.closePath();
    if (corners < 3) path.rect(top.x - SMALLEST_MARK / 2, top.y - SMALLEST_MARK / 2, SMALLEST_MARK, SMALLEST_MARK);
    tops.push(top);
  }
  return { path, tops };
}

/**
 * Only the selected layer is hatched, since hatching tints the lesion. A model region is dashed.
 * @param {CanvasRenderingContext2D} pen
 * @param {Mask} mask
 * @param {DOMMatrix} placement
 * @param {{ style: number, labels: string[], isSelected?: boolean, isModel?: boolean }} look
 */
export function paintMask(pen, mask, placement, { style, labels, isSelected, isModel }) {
  const [{ path, tops }, colour] = [placed(mask, placement), colourOf(style)];
  pen.save();
  if (isSelected) {
    Object.assign(pen, { fillStyle: pen.createPattern(hatch(style, HATCH_PIXELS), "repeat"), globalAlpha: 0.55 });
    pen.fill(path, "evenodd");
  }
  const width = isSelected || isModel ? 2.2 : 1.3;
  pen.setLineDash(isModel ? [9, 8] : []);
  Object.assign(pen, { strokeStyle: "#000", lineWidth: width + 2, globalAlpha: 0.5 }).stroke(path);
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, globalAlpha: 1 }).stroke(path);
  pen.setLineDash([]);
  Object.assign(pen, { font: "600 13px sans-serif", textAlign: "center", fillStyle: colour, strokeStyle: "#000", lineWidth: 3 });
  tops.slice(0, labels.length).forEach(({ x, y }, place) => {
    const above = y - (isModel ? 22 : 6);
    pen.strokeText(labels[place], x, above);
    pen.fillText(labels[place], x, above);
  });
  pen.restore();
}
