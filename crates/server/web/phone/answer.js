// The answer to a photo, and the landmarks near it.

import { byId, element } from "../dom.js";
import { pageLanguage, text, translated } from "./language.js";
import { canSpeak, hush, speak } from "./speech.js";

/**
 * @import {Annotation, Identification, Near} from "../api.js"
 * @typedef {Identification | {status: "failed", reason: string, detail: string}} Answer
 */

/** No photo makes it certain, so the page never says so. */
const MAX_SHOWN_SCORE = 0.99;

const card = byId("answer", HTMLElement);

/** @param {Answer} [answer] */
export function showAnswer(answer) {
  hush();
  card.hidden = !answer;
  if (!answer) return;
  const verdict = element(
    "p",
    { className: "row verdict" },
    element("span", { className: `badge ${answer.status}` }, text(answer.status)),
  );
  if (answer.status === "failed") {
    card.replaceChildren(verdict, element("p", {}, text(answer.reason, { detail: answer.detail })));
  } else if (answer.landmark === null) {
    const advice = answer.advice.map((key) => text(key)).filter(Boolean);
    const tips = advice.length > 0 ? advice : [text("try_whole"), text("try_elsewhere")];
    const list = element("ul", {}, ...tips.map((tip) => element("li", {}, tip)));
    card.replaceChildren(verdict, element("h2", {}, text(`${answer.status}_heading`)), list);
  } else {
    const score = Math.min(answer.score, MAX_SHOWN_SCORE).toLocaleString(pageLanguage(), { style: "percent" });
    verdict.append(element("span", { className: "faint" }, text("confidence", { score })));
    card.replaceChildren(verdict, ...story(answer.landmark, answer.annotation ?? {}));
  }
}

/** @param {Near[]} landmarks */
export function showNearby(landmarks) {
  const items = landmarks.map(({ name, annotation, distance_m }) => {
    const metres = (Math.round(distance_m / 10) * 10).toLocaleString(pageLanguage(), { style: "unit", unit: "meter" });
    const [title, ...rest] = told(name, annotation);
    const summary = element("summary", {}, written("span", title), element("span", { className: "faint" }, metres));
    return element("li", {}, element("details", {}, summary, ...rest.map((part) => written("p", part))));
  });
  byId("nearby-list", HTMLElement).replaceChildren(...items);
  byId("nearby", HTMLElement).hidden = items.length === 0;
}

/** @param {string} name @param {Annotation} annotation */
function story(name, annotation) {
  const parts = told(name, annotation);
  const actions = element("p", { className: "row" });
  if (canSpeak) {
    actions.append(element("button", { type: "button", onclick: () => toggleSpeech(parts) }, text("listen")));
  }
  if (annotation.link && /^https?:/i.test(annotation.link)) {
    const link = { className: "button", href: annotation.link, target: "_blank", rel: "noopener noreferrer" };
    actions.append(element("a", link, text("read_more")));
  }
  return [...parts.map((part, n) => written(n === 0 ? "h2" : "p", part)), actions];
}

/** The title and any description, for this visitor. @param {string} name @param {Annotation} annotation */
function told(name, { title, description }) {
  return [translated(title) ?? { text: name, lang: "" }, translated(description) ?? []].flat();
}

/** @param {"h2" | "p" | "span"} tag @param {{text: string, lang: string}} part */
function written(tag, part) {
  return element(tag, { lang: part.lang, dir: "auto", className: "description" }, part.text);
}

/** @param {{text: string, lang: string}[]} parts */
function toggleSpeech(parts) {
  if (!hush()) for (const part of parts) speak(part.text, part.lang);
}
