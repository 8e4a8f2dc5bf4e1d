// The inputs for a landmark's name, position and annotation.

import { element } from "../dom.js";
import { button } from "./messages.js";

/** @import {Details, Translations} from "../api.js" */

/** The API's key for text in no stated language. */
const ANY_LANGUAGE = "default";

/** @param {string} label @param {HTMLElement} control */
function field(label, control) {
  return element("label", { className: "field" }, label, control);
}

/** @param {number | null | undefined} value @param {number} min @param {number} max */
function numberInput(value, min, max) {
  return element("input", {
    type: "number",
    step: "any",
    min: String(min),
    max: String(max),
    value: String(value ?? ""),
  });
}

/** A title and description in one language. */
class Translation {
  /** @param {string} tag @param {string} title @param {string} description */
  constructor(tag, title = "", description = "") {
    const value = tag === ANY_LANGUAGE ? "" : tag;
    this.language = element("input", { name: "language", value, placeholder: "any", autocapitalize: "none" });
    this.title = element("input", { value: title, dir: "auto" });
    this.description = element("textarea", { value: description, rows: 3, dir: "auto" });
    const heading = element("div", { className: "row" }, field("Title", this.title), field("Language", this.language));
    this.node = element("div", { className: "translation stack" }, heading, field("Description", this.description));
  }
}

export class DetailsForm {
  /** @param {string} name @param {Details} details */
  constructor(name, { position, radius_m, annotation: { title = {}, description = {}, link = "", data } }) {
    this.name = element("input", { value: name, required: true, maxLength: 200 });
    this.lat = numberInput(position?.lat, -90, 90);
    this.lon = numberInput(position?.lon, -180, 180);
    this.radius = numberInput(radius_m, 1, 200_000);
    this.link = element("input", { type: "url", value: link, placeholder: "https://" });
    this.data = element("textarea", { value: JSON.stringify(data) ?? "", rows: 1, spellcheck: false });
    const tags = new Set([ANY_LANGUAGE, ...Object.keys(title), ...Object.keys(description)]);
    this.translations = [...tags].map((tag) => new Translation(tag, title[tag], description[tag]));

    const texts = element("div", { className: "stack" }, ...this.translations.map(({ node }) => node));
    const translate = () => {
      const added = new Translation("");
      this.translations.push(added);
      texts.append(added.node);
      Object.assign(added.language, { placeholder: "de" }).focus();
    };
    const place = [field("Latitude", this.lat), field("Longitude", this.lon), field("Seen from (m)", this.radius)];
    this.node = element(
      "fieldset",
      { className: "stack" },
      field("Name", this.name),
      element("h3", {}, "Position"),
      element("div", { className: "row" }, ...place),
      element(
        "div",
        { className: "row" },
        button("Use where I am", () => this.#locate(), "small"),
      ),
      element("h3", {}, "Annotation"),
      texts,
      element("div", { className: "row" }, button("Add a language", translate, "small")),
      field("Link", this.link),
      field("Data for your own programs (JSON)", this.data),
    );
  }

  /** Fails when the inputs contradict each other. @returns {Details & {name: string}} */
  read() {
    if (!this.lat.value !== !this.lon.value) throw new Error("give both latitude and longitude, or neither");
    return {
      name: this.name.value.trim(),
      position: this.lat.value ? { lat: this.lat.valueAsNumber, lon: this.lon.valueAsNumber } : null,
      radius_m: this.radius.value ? this.radius.valueAsNumber : null,
      annotation: {
        title: this.#texts("title"),
        description: this.#texts("description"),
        link: this.link.value || undefined,
        data: this.data.value.trim() ? JSON.parse(this.data.value) : undefined,
      },
    };
  }

  /** @param {"title" | "description"} kind @returns {Translations} */
  #texts(kind) {
    const written = this.translations.filter((it) => it[kind].value.trim());
    const texts = new Map(
      written.map((it) => [it.language.value.trim().toLowerCase() || ANY_LANGUAGE, it[kind].value.trim()]),
    );
    if (texts.size < written.length) throw new Error(`two ${kind}s have the same language`);
    return Object.fromEntries(texts);
  }

  async #locate() {
    /** @type {GeolocationPosition} */
    const { coords } = await new Promise((resolve, reject) => {
      const refused = () => reject(new Error("the browser did not give your position"));
      navigator.geolocation.getCurrentPosition(resolve, refused, { enableHighAccuracy: true, timeout: 15_000 });
    });
    [this.lat.value, this.lon.value] = [coords.latitude.toFixed(6), coords.longitude.toFixed(6)];
  }
}
