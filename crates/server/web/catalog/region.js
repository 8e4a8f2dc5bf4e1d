// Marking the part of a photo that shows the landmark: with a pointer, or by typing its numbers.

import { element, shape } from "../dom.js";
import { button } from "./messages.js";

/**
 * @import {Point, Region} from "../api.js"
 * @import {Picture} from "../picture.js"
 * @typedef {"whole" | "box" | "polygon"} Mode
 */

/** Each mode's button, its instruction, and the label of its numbers. @type {Record<Mode, string[]>} */
const MODES = {
  whole: ["Whole photo", "Right for a building that fills the photo. For a sign, draw a box.", ""],
  box: ["Box", "Drag a box tightly around the landmark.", "X, Y, width, height"],
  polygon: ["Polygon", "Click each corner in turn. Press Polygon again to start over.", "Corners, as X,Y X,Y X,Y"],
};

export class RegionEditor {
  /** @type {Mode} */
  #mode = "whole";
  /** A box's two opposite corners, or a polygon's corners. @type {Point[]} */
  #points = [];
  #layer = shape("g");
  #hint = element("p", { className: "faint" });
  #numbers = element("input");
  #label = element("span");
  #field = element("label", { className: "field" }, this.#label, this.#numbers);
  #buttons = /** @type {Mode[]} */ (Object.keys(MODES)).map((mode) => {
    return Object.assign(
      button(MODES[mode][0], () => this.#set(mode, []), "small"),
      { value: mode },
    );
  });
  #picture;
  #size;
  /** Is called after each change. */
  onchange = () => {};

  /** @param {Picture} picture @param {Point} size the upright photo's full size @param {Region} region */
  constructor(picture, size, region) {
    this.#picture = picture;
    this.#size = size;
    picture.setSize(...size);
    picture.shapes.append(this.#layer);
    picture.shapes.addEventListener("pointerdown", (event) => this.#press(event));
    picture.shapes.addEventListener("pointermove", (event) => this.#drag(event));
    this.#numbers.addEventListener("change", () =>
      this.#setNumbers(this.#mode, this.#numbers.value.match(/-?[\d.]+/g) ?? []),
    );
    const tools = element(
      "div",
      { className: "row", role: "group", ariaLabel: "The part that counts" },
      ...this.#buttons,
    );
    this.node = element("div", { className: "stack" }, picture.frame, tools, this.#hint, this.#field);
    if (region === "whole") this.#set("whole", []);
    else if ("box" in region) this.#setNumbers("box", region.box);
    else this.#set("polygon", region.polygon);
  }

  /** Fails while a box or polygon is unfinished. @returns {Region} */
  region() {
    if (this.#mode === "whole") return "whole";
    if (this.#points.length < (this.#mode === "box" ? 2 : 3))
      throw new Error(`finish the ${this.#mode} first, or choose Whole photo`);
    return this.#mode === "box" ? { box: this.#box() } : { polygon: this.#points };
  }

  /** @returns {[number, number, number, number]} */
  #box() {
    const [[x0, y0], [x1, y1]] = this.#points;
    return [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
  }

  /** @param {PointerEvent} event */
  #press(event) {
    const point = this.#pointAt(event);
    if (this.#mode === "polygon") this.#set("polygon", [...this.#points, point]);
    if (this.#mode !== "box") return;
    this.#picture.shapes.setPointerCapture(event.pointerId);
    this.#set("box", [point]);
  }

  /** @param {PointerEvent} event */
  #drag(event) {
    const isDrawing = this.#mode === "box" && this.#picture.shapes.hasPointerCapture(event.pointerId);
    if (isDrawing) this.#set("box", [this.#points[0], this.#pointAt(event)]);
  }

  /** The nearest pixel edge inside the photo. @param {PointerEvent} event @returns {Point} */
  #pointAt({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.#picture.shapes.getScreenCTM()?.inverse());
    const inside = (/** @type {number} */ value, /** @type {number} */ side) =>
      Math.min(Math.max(Math.round(value), 0), side);
    return [inside(x, this.#size[0]), inside(y, this.#size[1])];
  }

  /** @param {Mode} mode @param {(string | number)[]} given */
  #setNumbers(mode, given) {
    const numbers = given.map(Number).filter(Number.isFinite);
    const [x, y, width, height] = numbers;
    if (mode === "box")
      this.#set(
        mode,
        numbers.length === 4
          ? [
              [x, y],
              [x + width, y + height],
            ]
          : [],
      );
    else
      this.#set(
        mode,
        numbers.flatMap((value, n) => (n % 2 === 1 ? [/** @type {Point} */ ([numbers[n - 1], value])] : [])),
      );
  }

  /** @param {Mode} mode @param {Point[]} points */
  #set(mode, points) {
    [this.#mode, this.#points] = [mode, points];
    const [first, last] = points;
    const isBox = mode === "box" && points.length === 2;
    const corners = isBox ? [first, [last[0], first[1]], last, [first[0], last[1]]] : points;
    const dot = (/** @type {number[]} */ [cx, cy]) =>
      shape("circle", { class: "corner", cx, cy, r: Math.max(...this.#size) / 150 });
    this.#layer.replaceChildren(shape("polygon", { points: corners.join(" ") }), ...corners.map(dot));
    this.#picture.frame.classList.toggle("drawing", mode !== "whole");
    for (const tool of this.#buttons) tool.ariaPressed = String(tool.value === mode);
    [, this.#hint.textContent, this.#label.textContent] = MODES[mode];
    this.#field.hidden = mode === "whole";
    this.#numbers.value = isBox ? this.#box().join(", ") : points.join(" ");
    this.onchange();
  }
}
