// The panel for a test photo: what `identify` makes of it, and where `find` sees the landmarks.

import { call } from "../api.js";
import { element } from "../dom.js";
import { Picture, decode } from "../picture.js";

/** @import {Candidate, Identification} from "../api.js" */

const VERDICTS = { identified: "Identified", uncertain: "Not sure", unknown: "Unknown" };

/** @param {File} file @param {string} landmark the one to find, or "" for all */
export async function tryingPanel(file, landmark) {
  /** @type {[HTMLImageElement | null, Identification, {detections: Candidate[]} | Error]} */
  const [image, answer, found] = await Promise.all([
    decode(file),
    call("POST", "identify", { form: { photo: file } }),
    call("POST", "find", { form: { photo: file, landmark } }).catch((error) => error),
  ]);
  const detections = found instanceof Error ? [] : found.detections;
  const picture = image && Picture.of(image, file.name);
  picture?.outline(...(detections.length > 0 ? detections.map(({ outline }) => outline) : [answer.outline]));

  const verdict = element("span", { className: `badge ${answer.status}` }, VERDICTS[answer.status]);
  const reason = answer.landmark ?? answer.advice.join(", ").replaceAll("_", " ");
  const results = [
    element("h3", {}, "Which landmark fills it"),
    element("p", {}, verdict, ` ${reason}`),
    scores(answer.candidates, "No candidates."),
    element("h3", {}, landmark ? `Where ${landmark} is in it` : "Where landmarks are in it"),
    scores(detections, found instanceof Error ? `Not searched: ${found.message}.` : "Nowhere."),
  ];
  return [
    element("h2", {}, `Test: ${file.name}`),
    element(
      "div",
      { className: "columns" },
      element("section", { className: "card" }, picture?.frame ?? "This browser cannot show the photo."),
      element("section", { className: "card stack" }, ...results),
    ),
  ];
}

/** @param {Candidate[]} rows @param {string} whenEmpty */
function scores(rows, whenEmpty) {
  if (rows.length === 0) return element("p", { className: "faint" }, whenEmpty);
  const row = (/** @type {"th" | "td"} */ tag, /** @type {string[]} */ cells) => {
    return element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  };
  return element(
    "table",
    {},
    row("th", ["Landmark", "Score"]),
    ...rows.map((it) => row("td", [it.landmark, it.score.toFixed(2)])),
  );
}
