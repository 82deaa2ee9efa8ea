// Layers of marks on a viewer's picture, and regions/tools.html to edit them with.
import { isUsable, shortcut } from "../keys.js";
import { Mask } from "./mask.js";
import { cleared, colourOf, paintMask } from "./painting.js";
import { Stroke } from "./stroke.js";

/** @typedef {{ key: string, title: string, labels: () => string[] }} Layer the labels go on its longest outlines */
/** @typedef {{ key: string, before: Mask | undefined, takeBack: (() => void) | void }} Step */

/**
 * What a page tells the board. `drawn` hears of each edit, and may return how to take back what it did about it.
 * @typedef {object} Page
 * @property {HTMLElement} form nothing is edited while it is hidden or inert
 * @property {(key: string) => boolean} shows
 * @property {(key: string) => (() => void) | void} drawn
 * @property {() => void} changed
 */

const PEN_ERASER = 5; // the button that a pen's other end reports
const MOST_UNDONE = 200;

export class Board {
  /** @type {Map<string, Mask>} */
  masks = new Map();
  /** @type {Map<string, Mask>} */
  models = new Map();
  /** @type {HTMLImageElement | null} */
  underlay = null; // a see-through picture of the same shape
  /** @type {string | null} */
  #selected = null;
  /** @type {Step[]} */
  #steps = [];
  /** @type {Stroke | null} */
  #stroke = null;
  #tool = "lasso";
  #drawingTool = "lasso"; // the last that adds marks, with which each picture starts
  #isHidden = false;
  #hasPen = false;
  #isBlank = true;
  #isDue = false;

  /**
   * @param {ReturnType<typeof import("../viewer.js").viewerIn>} viewer
   * @param {Layer[]} layers
   * @param {Page} page
   */
  constructor(viewer, layers, page) {
    this.viewer = viewer;
    this.layers = layers;
    this.page = page;
    this.tools = document.getElementById("drawing-tools");
    this.width = this.tools.querySelector("input");
    this.canvas = Object.assign(document.createElement("canvas"), { className: "marks" });
    this.live = Object.assign(document.createElement("canvas"), { className: "marks stroke" });
    this.ring = Object.assign(document.createElement("div"), { className: "brush-ring", hidden: true });
    viewer.stage.append(this.canvas, this.live, this.ring);
    viewer.stage.after(this.tools);
    this.tools.hidden = false;
    this.#listenToPointers();
    this.#listenToTools();
    viewer.root.addEventListener("placed", () => {
      if (viewer.placement) this.#stroke?.place(viewer.placement);
      this.render();
    });
    this.render();
  }

  get isInMidStroke() {
    return this.#stroke !== null;
  }

  get selected() {
    return this.#selected;
  }

  set selected(key) {
    if (key !== this.#selected) this.#endStroke(true);
    this.#selected = key;
    this.render();
  }

  /**
   * Start afresh, as on another picture.
   * @param {MarksByKey} marks
   */
  load(marks) {
    this.#endStroke(false);
    this.masks = new Map(Object.entries(marks).map(([key, rle]) => [key, Mask.of(rle)]));
    [this.models, this.#steps, this.#isHidden, this.#tool] = [new Map(), [], false, this.#drawingTool];
    this.render();
  }

  /**
   * As one step that can be undone.
   * @param {string} key
   * @param {Mask | undefined} mask
   * @param {Step["takeBack"]} takeBack
   */
  put(key, mask, takeBack) {
    this.#steps = [...this.#steps.slice(1 - MOST_UNDONE), { key, before: this.masks.get(key), takeBack }];
    this.#set(key, mask);
  }

  /**
   * @param {string} key
   * @param {Mask | undefined} mask
   */
  #set(key, mask) {
    if (mask && !mask.isEmpty) this.masks.set(key, mask);
    else this.masks.delete(key);
    this.#isHidden = false;
    this.render();
    this.page.changed();
  }

  #undo() {
    if (this.#stroke) return this.#endStroke(false);
    const step = this.#steps.pop();
    if (!step) return;
    if (step.takeBack) step.takeBack();
    this.#set(step.key, step.before);
  }

  // What is hidden because its feature is unticked can be neither cleared nor erased.
  get #hasMarkInView() {
    return this.masks.has(this.#selected) && this.page.shows(this.#selected);
  }

  get #draws() {
    return Boolean(this.#selected) && this.#tool !== "move";
  }

  /** @param {string} name a tool, or a command */
  #use(name) {
    if (name === "hide") this.#isHidden = !this.#isHidden;
    else if (!isUsable(this.page.form)) return;
    else if (name === "undo") this.#undo();
    else if (name !== "clear") this.#tool = name;
    else if (this.#hasMarkInView) this.put(this.#selected, undefined, this.page.drawn(this.#selected));
    if (["lasso", "brush", "dot"].includes(this.#tool)) this.#drawingTool = this.#tool;
    this.ring.hidden = true;
    this.render();
  }

  /** @param {PointerEvent} event */
  #beginStroke(event) {
    const { viewer } = this;
    this.#hasPen ||= event.pointerType === "pen";
    if (this.#stroke?.pointer.pointerType === "touch") this.#endStroke(false); // a pinch, or a palm before its pen
    const isFinger = event.pointerType === "touch";
    if (this.#stroke || (isFinger && (this.#hasPen || !event.isPrimary))) return; // whoever has a pen moves by finger
    if (!this.#draws || ![0, PEN_ERASER].includes(event.button) || !viewer.placement || !isUsable(this.page.form)) return;
    const frame = { width: viewer.image.naturalWidth, height: viewer.image.naturalHeight };
    const tool = event.button === PEN_ERASER ? "eraser" : this.#tool;
    const colour = colourOf(this.layers.findIndex(({ key }) => key === this.#selected));
    this.#stroke = new Stroke({ tool, pointer: event, frame, width: this.width.valueAsNumber, colour }, this.live, viewer.placement);
    viewer.stage.setPointerCapture(event.pointerId);
    viewer.isHeldStill = true;
    if (this.#isHidden) this.#use("hide");
  }

  /** @param {boolean} keeps */
  #endStroke(keeps) {
    const [stroke, key] = [this.#stroke, this.#selected];
    if (!stroke) return;
    [this.#stroke, this.viewer.isHeldStill] = [null, false];
    cleared(this.live);
    const [adds, empty] = [stroke.tool !== "eraser", new Mask(stroke.frame.width, stroke.frame.height)];
    if (!keeps || (!adds && !this.#hasMarkInView)) return;
    const before = this.#hasMarkInView ? this.masks.get(key) : empty;
    const after = before.painted(stroke.shape, adds);
    if (after !== before) this.put(key, after, this.page.drawn(key));
  }

  #listenToPointers() {
    const { stage, root } = this.viewer;
    /** @param {PointerEvent} event */
    const isOurs = (event) => event.pointerId === this.#stroke?.pointer.pointerId;
    stage.addEventListener("pointerdown", (event) => this.#beginStroke(event));
    stage.addEventListener("pointermove", (event) => {
      if (isOurs(event)) this.#stroke.follow(event);
      this.ring.hidden = !this.#draws || !["brush", "eraser"].includes(this.#tool) || event.pointerType === "touch";
      if (!this.ring.hidden) Object.assign(this.ring.style, { width: `${this.width.value}px`, translate: `${event.offsetX}px ${event.offsetY}px` });
    });
    stage.addEventListener("pointerleave", () => (this.ring.hidden = true));
    stage.addEventListener("pointerup", (event) => isOurs(event) && this.#endStroke(true));
    stage.addEventListener("pointercancel", (event) => isOurs(event) && this.#endStroke(false));
    stage.addEventListener("contextmenu", (event) => this.#stroke && event.preventDefault()); // a slow finger or pen
    root.addEventListener("dblclick", (event) => this.#draws && event.stopPropagation(), true); // two dots are no zoom
  }

  #listenToTools() {
    const buttons = [...this.tools.querySelectorAll("[data-use]")];
    for (const button of buttons) {
      button.addEventListener("mousedown", (event) => event.preventDefault()); // Enter keeps its meaning on the page
      button.addEventListener("click", () => this.#use(button.dataset.use));
    }
    document.addEventListener("keydown", (event) => {
      const isUndo = (event.ctrlKey || event.metaKey) && /^z$/i.test(event.key) && !event.shiftKey && !event.target.matches?.("textarea, [type=text], #reason");
      const name = isUndo ? "undo" : buttons.find(({ dataset }) => dataset.key === shortcut(event))?.dataset.use;
      if (!name) return;
      event.preventDefault();
      if (!event.repeat || isUndo) this.#use(name);
    });
  }

  // Once, before the next frame.
  render() {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      this.#showTools();
      this.#paint();
    });
  }

  #showTools() {
    const { tools } = this;
    const title = this.layers.find(({ key }) => key === this.#selected)?.title;
    const isOpen = isUsable(this.page.form);
    const isDisabled = { undo: !this.#steps.length, clear: !this.#hasMarkInView };
    tools.querySelector("[data-layer]").textContent = isOpen ? (title ?? tools.dataset.noLayer) : "";
    this.viewer.root.classList.toggle("drawing", this.#draws && isOpen);
    for (const button of tools.querySelectorAll("button")) {
      const name = button.dataset.use;
      if (button.hasAttribute("aria-pressed")) button.setAttribute("aria-pressed", String(name === "hide" ? this.#isHidden : name === this.#tool));
      button.disabled = name !== "hide" && (!isOpen || ((name === "undo" || name === "clear") && isDisabled[name]));
    }
  }

  #paint() {
    const { placement, image } = this.viewer;
    const isBlank = !placement || this.#isHidden || !(this.masks.size || this.models.size || this.underlay);
    if (isBlank && this.#isBlank) return;
    const pen = cleared(this.canvas);
    if ((this.#isBlank = isBlank)) return;
    if (this.underlay) {
      pen.save();
      pen.transform(placement.a, placement.b, placement.c, placement.d, placement.e, placement.f);
      pen.drawImage(this.underlay, 0, 0, image.naturalWidth, image.naturalHeight);
      pen.restore();
    }
    const isOpen = isUsable(this.page.form);
    this.layers.forEach(({ key, title, labels }, style) => {
      const [own, model] = [this.page.shows(key) && this.masks.get(key), this.models.get(key)];
      if (own) paintMask(pen, own, placement, { style, labels: labels(), isSelected: isOpen && key === this.#selected });
      if (model) paintMask(pen, model, placement, { style, labels: [`${this.tools.dataset.model} ${title}`], isModel: true });
    });
  }
}
