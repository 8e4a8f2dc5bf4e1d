// The phone page: a photo or a live frame goes to `identify`, and the answer is shown.

import { Problem, call } from "../api.js";
import { byId, pickFile } from "../dom.js";
import { Picture, decode, shrink } from "../picture.js";
import { showAnswer, showNearby } from "./answer.js";
import { offerLanguages, text } from "./language.js";
import { Camera } from "./live.js";
import { locate } from "./position.js";

/**
 * @import {Fix, Near} from "../api.js"
 * @import {Answer} from "./answer.js"
 * @typedef {{answer?: Answer, nearby: Near[]}} Outcome
 */

/** The long side of what is sent. The server works at about 640 pixels, and this is about 150 KB. */
const SIDE = 1024;

const NEARBY = { radius_m: 1000, limit: 6 };

/** The pause before a live frame is sent again to a server that did not answer. */
const RETRY_MS = 2000;

const stage = byId("stage", HTMLElement);
const status = byId("status", HTMLElement);
const liveButton = byId("live", HTMLButtonElement);

/** @type {Outcome} */
let shown = { nearby: [] };

/** @type {Camera | undefined} */
let camera;

/** Rises with each new photo or live view, so that a late answer to an earlier one is dropped. */
let turn = 0;

/** Clears the page for a new question, and gives a test of whether that is still the latest. */
function begin() {
  const mine = ++turn;
  camera?.stop();
  camera = undefined;
  liveButton.ariaPressed = stage.ariaBusy = "false";
  byId("welcome", HTMLElement).hidden = true;
  stage.replaceChildren();
  status.textContent = "";
  show({ nearby: [] });
  return () => mine === turn;
}

/** @param {Outcome} outcome */
function show(outcome) {
  shown = outcome;
  showAnswer(outcome.answer);
  showNearby(outcome.nearby);
}

/** @param {string} reason @returns {Outcome} */
function failure(reason) {
  return { answer: { status: "failed", reason }, nearby: [] };
}

/** @param {Outcome} outcome */
function identified({ answer }) {
  return answer?.status === "identified" ? answer : undefined;
}

/** @param {Blob} photo @param {Fix} [fix] @returns {Promise<Outcome>} */
async function ask(photo, fix) {
  try {
    const answer = await call("POST", "identify", { form: { photo, ...fix } });
    const around = fix ?? answer.position;
    const query = around && { lat: around.lat, lon: around.lon, ...NEARBY };
    /** @type {Near[]} */
    const nearby = query
      ? await call("GET", "nearby", { query }).then(
          (reply) => reply.landmarks,
          () => [],
        )
      : [];
    return { answer, nearby: nearby.filter(({ name }) => name !== answer.landmark) };
  } catch (error) {
    const code = error instanceof Problem ? error.status : 0;
    return failure([413, 422].includes(code) ? "unreadable" : code >= 500 ? "busy" : "offline");
  }
}

/** @param {File} file */
async function identifyPhoto(file) {
  const isLatest = begin();
  status.textContent = text("looking");
  const [locating, image] = [locate(), await decode(file)];
  const picture = image && Picture.of(image, text("your_photo"));
  if (picture && isLatest()) {
    stage.replaceChildren(picture.frame);
    stage.ariaBusy = "true";
  }
  // The server reads kinds of photo that this browser may not.
  const small = image && (await shrink(image, SIDE));
  const outcome = await ask(small?.blob ?? file, await locating);
  if (!isLatest()) return;
  if (small) picture?.setSize(small.width, small.height);
  picture?.outline(identified(outcome)?.outline);
  stage.ariaBusy = "false";
  status.textContent = "";
  show(outcome);
}

async function toggleLive() {
  const wasLive = camera !== undefined;
  const last = shown;
  const isLatest = begin();
  if (wasLive) {
    byId("welcome", HTMLElement).hidden = last.answer !== undefined;
    return show(last);
  }
  const live = (camera = new Camera());
  const picture = new Picture(Object.assign(live.video, { ariaLabel: text("camera_view") }));
  liveButton.ariaPressed = "true";
  stage.replaceChildren(picture.frame);
  status.textContent = text("hold_still");
  try {
    await live.start();
  } catch {
    if (!isLatest()) return;
    begin();
    return show(failure("no_camera"));
  }
  await live.watch(
    () => identifyFrame(live, picture, isLatest),
    () => picture.outline(),
  );
}

/** @param {Camera} live @param {Picture} picture @param {() => boolean} isLatest */
async function identifyFrame(live, picture, isLatest) {
  const frame = await shrink(live.video, SIDE);
  const outcome = await ask(frame.blob, await locate());
  if (!isLatest()) return true;
  const [found, before] = [identified(outcome), identified(shown)];
  picture.setSize(frame.width, frame.height);
  picture.outline(found?.outline);
  // A card stays while its reader lowers the phone, and a screen reader is not told the same thing twice.
  if (found ? found.landmark !== before?.landmark : !before && outcome.answer?.status !== shown.answer?.status)
    show(outcome);
  if (outcome.answer?.status !== "failed") return true;
  return new Promise((resolve) => setTimeout(resolve, RETRY_MS, false));
}

offerLanguages(byId("language", HTMLSelectElement), () => show(shown));
byId("take", HTMLElement).addEventListener("click", () => pickFile(byId("camera", HTMLInputElement), identifyPhoto));
byId("choose", HTMLElement).addEventListener("click", () => pickFile(byId("gallery", HTMLInputElement), identifyPhoto));
liveButton.addEventListener("click", toggleLive);
