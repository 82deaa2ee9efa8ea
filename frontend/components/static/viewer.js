// components/viewer.html: zoom, pan, rotation, brightness and contrast, by mouse, keys and touch.
import { isUsable, shortcut } from "./keys.js";

/** @typedef {{ x: number, y: number }} Point */

const ZOOM_STEP = 1.4;
const PAN_STEP = 80;
/** @type {Record<string, [number, number]>} */
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const CENTRE = { x: 0, y: 0 };
const LARGE_PIXELS = 1_500_000;
const PREVIEW_MARGIN = 1.5; // finer than the screen, so that it stays sharp between pixels
const MOST_SURPLUS = 1.6; // a copy any finer would lose lines when the browser scales it to the screen
/** @type {WeakMap<HTMLImageElement, HTMLCanvasElement | null>} */
const previews = new WeakMap();
/** @type {Map<HTMLElement, Viewer>} */
const viewers = new Map();
/** @type {Viewer | null} */
let lastTouched = null;
/** @type {Worker | null} */
let shrinker = null;
/** @type {Promise<ImageBitmap | void>} */
let shrinking = Promise.resolve();
const shown = new WeakSet();

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

/**
 * Off this thread, so that no key waits for it. Null if the browser cannot do it.
 * @param {Blob} file
 * @param {number} width
 * @param {number} height
 * @returns {Promise<ImageBitmap | null>}
 */
function shrunk(file, width, height) {
  shrinker ??= new Worker(new URL("shrink.js", import.meta.url));
  const { port1, port2 } = new MessageChannel();
  shrinker.postMessage({ file, width, height }, [port2]);
  return new Promise((resolve) => (port1.onmessage = ({ data }) => (port1.close(), resolve(data))));
}

// Its root hears "placed" whenever the image changes or moves.
class Viewer {
  isHeldStill = false; // while someone draws on it
  /** @type {DOMMatrix | null} */
  placement = null; // from the image's pixels to the stage's
  /** @type {Map<number, Point>} */
  #pointers = new Map();
  /** @type {HTMLCanvasElement | null} */
  #preview = null;
  #view = { zoom: 1, turns: 0, ...CENTRE }; // zoom 1 fits the whole image

  /** @param {HTMLElement} root */
  constructor(root) {
    this.root = root;
    this.stage = root.querySelector(".viewer-stage");
    this.filters = /** @type {HTMLInputElement[]} */ ([...root.querySelectorAll("[data-filter]")]);
    this.hasTools = "tools" in root.dataset;
    new ResizeObserver(() => this.#draw()).observe(this.stage);
    if (this.hasTools) this.#listen();
    this.show(this.stage.querySelector("img"));
  }

  /**
   * `source` is an address, an image element (a prepared one is painted at once), or null. The view starts afresh.
   * @param {string | HTMLImageElement | null} source
   */
  show(source) {
    const image = typeof source === "string" ? Object.assign(new Image(), { src: source }) : source;
    const notice = this.stage.querySelector(".viewer-failed");
    const settle = () => {
      if (image !== this.image) return;
      image.hidden = !image.naturalWidth;
      notice.hidden = !image.hidden;
      this.#draw();
    };
    this.image?.remove();
    this.#preview?.remove();
    this.image = image;
    this.#preview = previews.get(image) ?? null;
    if (this.#preview) this.stage.append(this.#preview);
    notice.hidden = true;
    if (image) {
      shown.add(image);
      Object.assign(image, { alt: this.stage.dataset.alt, onload: settle, onerror: settle });
      this.stage.append(image);
    }
    this.reset();
    if (image?.complete && !image.naturalWidth) settle();
  }

  /**
   * Makes an image quick to show later. Browsers soon forget what `decode` did, and a large photograph takes 100 ms to
   * decode again, so it gets a copy at the screen's size, which stands in until the user zooms.
   * @param {HTMLImageElement} image
   */
  async prepare(image) {
    if (previews.has(image)) return;
    previews.set(image, null);
    try {
      if (!image.complete) await new Promise((resolve) => image.addEventListener("load", resolve));
      const { naturalWidth: width, naturalHeight: height } = image;
      if (width * height < LARGE_PIXELS) return await image.decode();
      const file = await (await fetch(image.src, { cache: "force-cache" })).blob();
      const fit = Math.min(this.stage.clientWidth / width, this.stage.clientHeight / height);
      const scale = Math.min(1, PREVIEW_MARGIN * fit * devicePixelRatio);
      // In turn, and not for an image that a quick rater has reached already: the worker would never catch up.
      shrinking = shrinking.then(() => !shown.has(image) && shrunk(file, Math.ceil(width * scale), Math.ceil(height * scale)));
      const bitmap = await shrinking;
      if (!bitmap) return;
      const canvas = Object.assign(document.createElement("canvas"), { width: bitmap.width, height: bitmap.height, className: "placed" });
      canvas.getContext("bitmaprenderer").transferFromImageBitmap(bitmap);
      previews.set(image, canvas);
    } catch {} // the image itself is shown instead
  }

  reset() {
    this.#view = { zoom: 1, turns: 0, ...CENTRE };
    for (const slider of this.filters) slider.value = "100";
    this.#draw();
  }

  /**
   * Does what the key means, and says whether it meant anything.
   * @param {string} key
   */
  press(key, reverse = false) {
    const sign = reverse ? -1 : 1;
    if (!this.image?.naturalWidth) return false;
    if (key === "+" || key === "-") this.#zoomBy(key === "+" ? ZOOM_STEP : 1 / ZOOM_STEP);
    else if (key === "Z") this.#zoomBy((this.#view.zoom === 1 ? this.#measure().full : 1) / this.#view.zoom);
    else if (key === "R") this.#rotate(sign);
    else if (key === "B" || key === "C") this.filters[Number(key === "C")].stepUp(2 * sign);
    else if (key === "V") this.reset();
    else if (key in ARROWS && this.#view.zoom > 1) this.#pan(ARROWS[key][0] * PAN_STEP, ARROWS[key][1] * PAN_STEP);
    else return false;
    this.#draw();
    return true;
  }

  // `fit` is the scale at which the whole image shows, and `full` the zoom at which each of its pixels does.
  #measure() {
    const size = [this.image.naturalWidth, this.image.naturalHeight];
    const [width, height] = this.#view.turns % 2 ? size.reverse() : size;
    const room = this.stage.getBoundingClientRect();
    const fit = Math.min(room.width / width, room.height / height);
    return { width, height, room, fit, full: 1 / devicePixelRatio / fit };
  }

  /** @param {number} factor */
  #zoomBy(factor, about = CENTRE) {
    const [view, { full }] = [this.#view, this.#measure()];
    let zoom = clamp(view.zoom * factor, Math.min(1, full, view.zoom), Math.max(8, 4 * full));
    if (Math.abs(zoom - 1) < 1e-6 || (view.zoom > 1 && zoom < 1)) zoom = 1; // zooming out rests on the whole image
    for (const axis of /** @type {const} */ (["x", "y"])) view[axis] = about[axis] + ((view[axis] - about[axis]) * zoom) / view.zoom;
    view.zoom = zoom;
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  #pan(x, y) {
    this.#view.x += x;
    this.#view.y += y;
  }

  /** @param {number} sign */
  #rotate(sign) {
    const { turns, x, y } = this.#view;
    Object.assign(this.#view, { turns: turns + sign, x: -sign * y, y: sign * x });
  }

  #draw() {
    const [view, image, readout] = [this.#view, this.image, this.root.querySelector(".viewer-zoom")];
    this.root.classList.toggle("zoomed", view.zoom > 1);
    if (!image?.naturalWidth) {
      this.#place(null);
      return readout?.replaceChildren();
    }
    const { width, height, room, fit } = this.#measure();
    const scale = fit * view.zoom;
    const [slackX, slackY] = [width * scale - room.width, height * scale - room.height].map((n) => Math.max(0, n / 2));
    Object.assign(view, { x: clamp(view.x, -slackX, slackX), y: clamp(view.y, -slackY, slackY) });
    const changed = this.filters.filter((slider) => slider.value !== "100");
    image.classList.add("placed");
    const style = {
      width: `${image.naturalWidth * scale}px`,
      height: `${image.naturalHeight * scale}px`,
      transform: `translate(-50%, -50%) translate(${view.x}px, ${view.y}px) rotate(${90 * view.turns}deg)`,
      filter: changed.map((slider) => `${slider.dataset.filter}(${slider.value}%)`).join(" "),
    };
    const surplus = this.#preview?.width / Math.floor(image.naturalWidth * scale * devicePixelRatio);
    const previewed = surplus >= 1 && surplus <= MOST_SURPLUS;
    Object.assign(image.style, style, { opacity: previewed ? 0 : "" });
    if (this.#preview) Object.assign(this.#preview.style, style, { display: previewed ? "" : "none" });
    readout?.replaceChildren(`${Math.round(100 * scale * devicePixelRatio)}%`);
    const turned = new DOMMatrix().translate(room.width / 2 + view.x, room.height / 2 + view.y).rotate(90 * view.turns);
    this.#place(turned.scale(scale).translate(-image.naturalWidth / 2, -image.naturalHeight / 2));
  }

  /** @param {DOMMatrix | null} placement */
  #place(placement) {
    this.placement = placement;
    this.root.dispatchEvent(new Event("placed"));
  }

  /** @param {MouseEvent} event */
  #point({ clientX, clientY }) {
    const { left, top, width, height } = this.stage.getBoundingClientRect();
    return { x: clientX - left - width / 2, y: clientY - top - height / 2 };
  }

  /**
   * One pointer drags. With two, the point under each finger stays under it.
   * @param {PointerEvent} event
   */
  #move(event) {
    const [from, to] = [this.#pointers.get(event.pointerId), this.#point(event)];
    const other = [...this.#pointers.values()].find((point) => point !== from);
    /** @param {Point} point */
    const apart = (point) => Math.max(1, Math.hypot(point.x - other.x, point.y - other.y));
    this.#pointers.set(event.pointerId, to);
    if (this.isHeldStill) return false;
    this.#pan((to.x - from.x) / this.#pointers.size, (to.y - from.y) / this.#pointers.size);
    if (other) this.#zoomBy(apart(to) / apart(from), { x: (to.x + other.x) / 2, y: (to.y + other.y) / 2 });
  }

  #listen() {
    /** @type {<Type extends keyof HTMLElementEventMap>(type: Type, handle: (event: HTMLElementEventMap[Type]) => unknown) => void} */
    const onImage = (type, handle) => {
      /** @type {(event: Parameters<typeof handle>[0]) => void} */
      const listener = (event) => {
        if (this.image?.naturalWidth && handle(event) !== false) this.#draw();
      };
      this.stage.addEventListener(type, listener, { passive: false });
    };
    onImage("wheel", (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1); // Ctrl: a trackpad's pinch
      this.#zoomBy(Math.exp(-clamp(pixels, -200, 200) / 400), this.#point(event));
    });
    onImage("dblclick", (event) => {
      const zoom = this.#view.zoom > 1 ? 1 : Math.max(2.5, this.#measure().full);
      this.#zoomBy(zoom / this.#view.zoom, this.#point(event));
    });
    onImage("pointerdown", (event) => {
      if (event.button > 1) return; // the middle button drags too, which a drawing tool leaves free
      this.stage.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, this.#point(event));
    });
    onImage("pointermove", (event) => this.#pointers.has(event.pointerId) && this.#move(event));
    for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) {
      this.stage.addEventListener(type, ({ pointerId }) => this.#pointers.delete(pointerId));
    }
    for (const type of ["pointerenter", "focusin"]) this.root.addEventListener(type, () => (lastTouched = this));
    this.root.addEventListener("input", () => this.#draw());
    for (const button of this.root.querySelectorAll("[data-tool]")) {
      button.addEventListener("mousedown", (event) => event.preventDefault()); // Enter keeps its meaning on the page
      button.addEventListener("click", (event) => this.press(button.dataset.tool, event.shiftKey));
    }
  }
}

/**
 * The viewer at or inside `element`.
 * @param {ParentNode & Partial<Pick<Element, "closest">>} element
 */
export function viewerIn(element) {
  const root = element.closest?.("[data-viewer]") ?? element.querySelector("[data-viewer]");
  if (!viewers.has(root)) viewers.set(root, new Viewer(root));
  return viewers.get(root);
}

document.querySelectorAll("[data-viewer]").forEach((root) => viewerIn(root));

// components/case_pictures.html
document.addEventListener("click", (event) => {
  const link = event.target.closest?.("a[data-picture]");
  if (!link || !document.querySelector("[data-viewer]")) return;
  event.preventDefault();
  viewerIn(document).show(link.getAttribute("href"));
  for (const each of document.querySelectorAll("a[data-picture]")) each.setAttribute("aria-current", String(each === link));
});

document.addEventListener("keydown", (event) => {
  const key = shortcut(event);
  if (!key || (key in ARROWS && event.target.matches?.("input:not([type=checkbox])"))) return;
  const viewer = [lastTouched, ...viewers.values()].find((one) => one?.hasTools && isUsable(one.root));
  if (viewer?.press(key, event.shiftKey)) event.preventDefault();
});
