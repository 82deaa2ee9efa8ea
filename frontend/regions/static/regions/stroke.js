// One stroke, from the pointer going down to its coming up. It is shown as it grows, and becomes pixels at its end.
import { cleared } from "./painting.js";
import { brush, lasso } from "./shapes.js";

/** @typedef {import("./shapes.js").Point} Point */

const DOT_RADIUS = 0.0075; // of the longer side, so that every rater's dots are of one size at any zoom
const LEAST_RADIUS = 0.75; // it always takes in a pixel's centre
const LEAST_STEP = 1; // on screen
const LEAST_LOOP = 4; // on screen; a click that slips is no lasso

export class Stroke {
  /** @type {Point[]} */
  #points = [];
  /** @type {CanvasRenderingContext2D} */
  #pen;
  /** @type {DOMMatrix} */
  #placement;

  /**
   * @param {{ tool: string, pointer: PointerEvent, frame: import("./shapes.js").Frame, width: number, colour: string }} how
   * @param {HTMLCanvasElement} canvas
   * @param {DOMMatrix} placement
   */
  constructor({ tool, pointer, frame, width, colour }, canvas, placement) {
    this.tool = tool;
    this.pointer = pointer;
    this.frame = frame;
    this.canvas = canvas;
    this.colour = tool === "eraser" ? "#fff" : colour;
    const wanted = tool === "dot" ? DOT_RADIUS * Math.max(frame.width, frame.height) : width / 2 / Math.hypot(placement.a, placement.b);
    this.radius = Math.max(LEAST_RADIUS, wanted);
    this.place(placement);
    this.follow(pointer);
  }

  get #scale() {
    return Math.hypot(this.#placement.a, this.#placement.b);
  }

  /**
   * The picture may be zoomed or turned in the middle of a stroke.
   * @param {DOMMatrix} placement
   */
  place(placement) {
    [this.#placement, this.#pen] = [placement, cleared(this.canvas)];
    Object.assign(this.#pen, { strokeStyle: this.colour, lineWidth: this.tool === "lasso" ? 2.5 : 2 * this.radius * this.#scale });
    this.canvas.dataset.tool = this.tool;
    this.#show(this.#points);
  }

  /** @param {PointerEvent} event */
  follow(event) {
    const [{ left, top }, toPicture] = [this.canvas.getBoundingClientRect(), this.#placement.inverse()];
    const [before, between] = [this.#points.length, event.getCoalescedEvents?.() ?? []];
    for (const { clientX, clientY } of between.length ? between : [event]) {
      const { x, y } = toPicture.transformPoint({ x: clientX - left, y: clientY - top });
      const last = this.#points.at(-1);
      if (!last || Math.hypot(x - last.x, y - last.y) * this.#scale >= LEAST_STEP) this.#points.push({ x, y });
    }
    if (this.tool !== "dot") return this.#show(this.#points.slice(Math.max(0, before - 1)));
    this.#points = this.#points.slice(-1);
    this.place(this.#placement);
  }

  /** @param {Point[]} points */
  #show(points) {
    this.#pen.beginPath();
    for (const { x, y } of points.map((point) => this.#placement.transformPoint(point))) {
      this.#pen.lineTo(x, y);
      this.#pen.lineTo(x + 0.01, y); // a line of no length is not drawn
    }
    this.#pen.stroke();
  }

  /** @returns {import("./mask.js").Columns} */
  get shape() {
    if (this.tool !== "lasso") return brush(this.#points, this.radius, this.frame);
    const [start] = this.#points;
    const isLoop = this.#points.some(({ x, y }) => Math.hypot(x - start.x, y - start.y) * this.#scale >= LEAST_LOOP);
    return isLoop ? lasso(this.#points, this.frame) : new Map();
  }
}
