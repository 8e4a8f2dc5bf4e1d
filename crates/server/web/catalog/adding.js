// The panel for a new photo: of a new landmark, or as a further view of one.

import { call, landmarkPath } from "../api.js";
import { element } from "../dom.js";
import { Picture, decode } from "../picture.js";
import { DetailsForm } from "./details.js";
import { adviceOn, handler, say } from "./messages.js";
import { RegionEditor } from "./region.js";

/**
 * @import {Details, Form, Region} from "../api.js"
 * @import {Page} from "./main.js"
 */

const NO_PREVIEW = "This browser cannot show the photo. Save it whole, and then mark the part that counts.";

/** @param {Page} page @param {File} file @param {string} [existing] the landmark that it is a further view of */
export async function addingPanel(page, file, existing) {
  const image = await decode(file);
  const editor =
    image && new RegionEditor(Picture.of(image, file.name), [image.naturalWidth, image.naturalHeight], "whole");
  const blank = { position: null, radius_m: null, annotation: {} };
  const details = existing === undefined ? new DetailsForm(file.name.replace(/\.[^.]*$/, ""), blank) : undefined;

  const save = async () => {
    const given = details?.read();
    const name = given?.name ?? existing ?? "";
    // The file goes as it is, since its EXIF data tells where it was taken.
    const form = { photo: file, ...regionFields(editor?.region() ?? "whole"), ...(given && detailFields(given)) };
    const { view, rating, resembles } = await call("POST", landmarkPath(name) + (given ? "" : "/views"), { form });
    const verdict = rating ? `Saved. The photo is ${rating.grade}. ${adviceOn(rating)}` : "It had this photo already.";
    say(resembles === null ? verdict : `${verdict} It looks like ${resembles}, so the two may be confused.`);
    await Promise.all([page.list.refresh(), page.open(name, view)]);
  };
  const note = details
    ? "Without a position, the one in the photo’s EXIF data is used."
    : "Another side, or other light, helps most.";
  const saving = [element("p", { className: "faint" }, note), element("button", { className: "primary" }, "Save")];
  return [
    element("h2", {}, details ? "New landmark" : `Another photo of ${existing}`),
    element(
      "div",
      { className: "columns" },
      element("section", { className: "card" }, editor?.node ?? NO_PREVIEW),
      element("form", { className: "card stack", onsubmit: handler(save) }, details?.node ?? "", ...saving),
    ),
  ];
}

/** @param {Region} region @returns {Form} */
function regionFields(region) {
  if (region === "whole") return {};
  return "box" in region ? { box: region.box.join() } : { polygon: region.polygon.join(" ") };
}

/** @param {Details} details @returns {Form} */
function detailFields({ position, radius_m, annotation: { title = {}, description = {}, link, data } }) {
  const texts = Object.entries({ title, description }).flatMap(([kind, translations]) => {
    return Object.entries(translations).map(([tag, text]) => [`${kind}:${tag}`, text]);
  });
  return {
    ...position,
    radius_m: radius_m ?? undefined,
    link,
    data: JSON.stringify(data),
    ...Object.fromEntries(texts),
  };
}
