// The panel for a stored landmark: its views with what was learned from them, and its details.

import { call, landmarkPath } from "../api.js";
import { element, shape } from "../dom.js";
import { Picture, decode } from "../picture.js";
import { DetailsForm } from "./details.js";
import { adviceOn, attempt, button, handler, say } from "./messages.js";
import { RegionEditor } from "./region.js";

/**
 * @import {Landmark, Rating, View} from "../api.js"
 * @import {Page} from "./main.js"
 */

/** The strongest features that are drawn. All of them would hide the photo. */
const DRAWN_FEATURES = 400;

export class LandmarkPanel {
  #views = element("section", { className: "card stack", ariaLabel: "Photos" });
  #heading = element("h2");
  #page;
  /** As it was last read or saved. Every change insists on its version, so nobody else's is overwritten. */
  #landmark;

  /** @param {Page} page @param {Landmark} landmark @param {number} [viewNumber] */
  constructor(page, landmark, viewNumber) {
    this.#page = page;
    this.#landmark = landmark;
    const details = new DetailsForm(landmark.name, landmark);
    const form = element(
      "form",
      { className: "card stack", onsubmit: handler(() => this.#save(details)) },
      details.node,
    );
    const title = element("div", { className: "row title" }, this.#heading);
    title.append(button("Add a photo", () => page.addView(this.#landmark.name)));
    this.#heading.textContent = landmark.name;
    this.nodes = [title, element("div", { className: "columns" }, this.#views, form)];
    if (!page.mayEdit) {
      details.node.disabled = true;
      this.#views.append(
        "Your token can add landmarks and photos. Seeing or changing stored ones needs the full token.",
      );
      return;
    }
    title.append(button("Delete", () => this.#delete(), "danger"));
    form.append(element("button", { className: "primary" }, "Save"));
    attempt(() => this.#showView(viewNumber));
  }

  /** @param {string} method @param {string} path @param {unknown} [json] */
  async #change(method, path, json) {
    const { name, version } = this.#landmark;
    this.#landmark = (await call(method, landmarkPath(name) + path, { json, version })) ?? this.#landmark;
    this.#heading.textContent = this.#page.list.current = this.#landmark.name;
    await this.#page.list.refresh();
  }

  /** @param {DetailsForm} details */
  async #save(details) {
    await this.#change("PUT", "", details.read());
    say("Saved.");
  }

  async #delete() {
    const { name } = this.#landmark;
    await this.#change("DELETE", "");
    this.#page.close();
    say(
      `Deleted ${name}.`,
      button("Undo", () => this.#page.list.restore(name), "small"),
    );
  }

  /** @param {number} [number] */
  async #showView(number) {
    const { name, views } = this.#landmark;
    const view = views.find((it) => it.number === number) ?? views[0];
    const path = `${landmarkPath(name)}/views/${view.number}`;
    const [photo, learned] = await Promise.all([call("GET", `${path}/photo`), call("GET", `${path}/learned`)]);
    const picture = Picture.of((await decode(photo)) ?? element("img"), `Photo ${view.number} of ${name}`);
    const lesson = whatWasLearned(picture, learned);
    const editor = new RegionEditor(picture, [view.width, view.height], view.region);

    const keep = button("Save the marked part", () => this.#saveRegion(view, editor), "primary");
    keep.hidden = true;
    editor.onchange = () => (keep.hidden = false);
    const actions = element("div", { className: "row" }, keep);
    if (views.length > 1) actions.append(button("Erase this photo", () => this.#erase(view), "danger"));
    const taken = view.position ? `, taken at ${view.position.lat.toFixed(5)}, ${view.position.lon.toFixed(5)}` : "";
    const facts = element("p", { className: "faint" }, `${view.source}, ${view.width} × ${view.height}${taken}`);
    this.#views.replaceChildren(
      ...(views.length > 1 ? [this.#tabs(view)] : []),
      editor.node,
      ...lesson,
      facts,
      actions,
    );
  }

  /** @param {View} shown */
  #tabs(shown) {
    const tab = (/** @type {View} */ { number }) => {
      return Object.assign(
        button(`Photo ${number}`, () => this.#showView(number), "small"),
        { ariaPressed: String(number === shown.number) },
      );
    };
    return element("div", { className: "row" }, ...this.#landmark.views.map(tab));
  }

  /** @param {View} view @param {RegionEditor} editor */
  async #saveRegion({ number, position }, editor) {
    await this.#change("PUT", `/views/${number}`, { region: editor.region(), position });
    await this.#showView(number);
    say("Saved, and learned again.");
  }

  /** @param {View} view */
  async #erase({ number }) {
    if (!confirm(`Erase photo ${number} for good?`)) return;
    await this.#change("DELETE", `/views/${number}`);
    await this.#showView();
  }
}

/** Draws the features on `picture`, and describes them. @param {Picture} picture @param {{rating: Rating, features: number[][]}} learned */
function whatWasLearned(picture, { rating, features }) {
  const layer = shape("g");
  layer.append(
    ...features.slice(0, DRAWN_FEATURES).map(([cx, cy, r]) => shape("circle", { class: "feature", cx, cy, r })),
  );
  picture.shapes.append(layer);
  const toggle = element("input", { type: "checkbox", checked: true });
  toggle.addEventListener("change", () => layer.setAttribute("visibility", toggle.checked ? "visible" : "hidden"));
  const grade = element("span", { className: `badge ${rating.grade}` }, `A ${rating.grade} photo to learn from`);
  return [
    element("h3", {}, "What was learned"),
    element("p", {}, grade, ` ${adviceOn(rating)}`),
    element("label", { className: "check" }, toggle, `Show the strongest of its ${features.length} features`),
  ];
}
