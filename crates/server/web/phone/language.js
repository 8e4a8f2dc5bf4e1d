// The visitor's language, for the page's own texts and for annotations. A new translation goes into texts.json.

import { element } from "../dom.js";

/** @import {Translations} from "../api.js" */

/** @type {Record<string, Record<string, string>>} */
const TEXTS = await fetch(new URL("texts.json", import.meta.url)).then((response) => response.json());

/** The visitor's languages, the best first. It may name some that only annotations have. */
let preferred = navigator.languages.map((tag) => tag.toLowerCase());

/** The best of `tags` for the visitor: `pt-br` serves for `pt`, and `pt` for `pt-br`. @param {string[]} tags */
function bestOf(tags) {
  const language = (/** @type {string} */ tag) => tag.split("-")[0];
  const serving = (/** @type {string} */ wanted) => [
    ...tags.filter((tag) => tag === wanted),
    ...tags.filter((tag) => language(tag) === language(wanted)),
  ];
  return preferred.flatMap(serving).at(0);
}

export function pageLanguage() {
  return bestOf(Object.keys(TEXTS)) ?? "en";
}

/** One of the page's own texts, with each `{name}` filled in. @param {string} key @param {Record<string, string>} values */
export function text(key, values = {}) {
  const template = TEXTS[pageLanguage()][key] ?? TEXTS.en[key] ?? "";
  return template.replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

/**
 * An annotation's text for the visitor, and its language where that is known.
 *
 * A text in no stated language is usually English, so it beats a language that the visitor puts after English.
 * @param {Translations} [translations]
 * @returns {{text: string, lang: string} | undefined}
 */
export function translated(translations = {}) {
  const tags = Object.keys(translations);
  const tag = bestOf(translations.default ? [...tags, "en"] : tags) ?? (translations.default ? "default" : tags.at(0));
  if (tag === undefined) return undefined;
  return tag !== "default" && tag in translations
    ? { text: translations[tag], lang: tag }
    : { text: translations.default, lang: "" };
}

/** Writes the page's texts, and again whenever the visitor picks a language. @param {HTMLSelectElement} menu @param {() => void} changed */
export function offerLanguages(menu, changed) {
  const name = (/** @type {string} */ tag) => new Intl.DisplayNames([tag], { type: "language" }).of(tag) ?? tag;
  menu.append(...Object.keys(TEXTS).map((tag) => element("option", { value: tag, lang: tag }, name(tag))));
  const write = () => {
    document.documentElement.lang = menu.value = pageLanguage();
    for (const node of document.querySelectorAll("[data-text]"))
      node.textContent = text(node.getAttribute("data-text") ?? "");
  };
  menu.addEventListener("change", () => {
    preferred = [menu.value, ...preferred];
    write();
    changed();
  });
  write();
}
