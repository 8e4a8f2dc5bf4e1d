// The phone page: a photo or a live frame goes to the server, and the answer is shown.

import { Problem, call } from "../api.js";
import { byId, pickFile } from "../dom.js";
import { Picture, decode, shrink } from "../picture.js";
import { showAnswer, showNearby } from "./answer.js";
import { offerLanguages, text } from "./language.js";
import { Camera, pause } from "./live.js";
import { latestPosition, locate } from "./position.js";
import { Journey, isBadRoute } from "./route.js";

/**
 * @import {Fix, Near} from "../api.js"
 * @import {Answer} from "./answer.js"
 * @typedef {{answer?: Answer, nearby: Near[]}} Outcome
 * @typedef {{live: Camera, picture: Picture, isLatest: () => boolean}} LiveView
 */

/** The long side of what is sent. The server works at about 640 pixels, and this is about 150 KB. */
const SIDE = 1024;

/** A guide is sent several frames a second, so they are smaller. */
const GUIDE_SIDE = 640;

const NEARBY = { radius_m: 1000, limit: 6 };

/** The pause before a live frame is sent again to a server that did not answer. */
const RETRY_MS = 2000;

const stage = byId("stage", HTMLElement);
const status = byId("status", HTMLElement);
const liveButton = byId("live", HTMLButtonElement);
const followButton = byId("follow", HTMLButtonElement);

let journey = Journey.fromAddress();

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
  liveButton.ariaPressed = followButton.ariaPressed = stage.ariaBusy = "false";
  byId("welcome", HTMLElement).hidden = true;
  stage.replaceChildren();
  Journey.hide();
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
function failure(reason, detail = "") {
  return { answer: { status: "failed", reason, detail }, nearby: [] };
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
    return failure(reasonFor(error));
  }
}

/** The key of the text that explains a failed request. @param {unknown} error */
function reasonFor(error) {
  const code = error instanceof Problem ? error.status : 0;
  return [413, 422].includes(code) ? "unreadable" : code >= 500 ? "busy" : "offline";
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

/** Shows the camera's view, or why that cannot be done. @param {HTMLButtonElement} button the one that stops it */
async function startCamera(button) {
  const isLatest = begin();
  const live = (camera = new Camera());
  const picture = new Picture(Object.assign(live.video, { ariaLabel: text("camera_view") }));
  button.ariaPressed = "true";
  stage.replaceChildren(picture.frame);
  const works = await live.start().then(
    () => true,
    () => false,
  );
  if (!isLatest()) return undefined;
  if (works) return { live, picture, isLatest };
  begin();
  show(failure("no_camera"));
  return undefined;
}

async function toggleLive() {
  if (liveButton.ariaPressed === "true") {
    const last = shown;
    begin();
    byId("welcome", HTMLElement).hidden = last.answer !== undefined;
    return show(last);
  }
  const view = await startCamera(liveButton);
  if (!view) return;
  status.textContent = text("hold_still");
  await view.live.watch(
    () => identifyFrame(view),
    () => view.picture.outline(),
  );
}

/** @param {LiveView} view */
async function identifyFrame({ live, picture, isLatest }) {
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
  return pause(RETRY_MS).then(() => false);
}

function showRoute() {
  if (!journey) return chooseRoute();
  begin();
  journey.show(text("route_ready"));
}

function chooseRoute() {
  pickFile(byId("route-file", HTMLInputElement), async (file) => {
    const isLatest = begin();
    try {
      journey = await Journey.fromFile(file);
      if (isLatest()) showRoute();
    } catch (error) {
      if (isLatest()) show(routeFailure(error));
    }
  });
}

async function toggleFollowing() {
  if (!journey || followButton.ariaPressed === "true") return showRoute();
  const mine = (journey = journey.isOver ? journey.again() : journey);
  const starting = startCamera(followButton);
  // Some phones speak only once a page has spoken in answer to a touch.
  mine.announce(text("route_started"));
  const view = await starting;
  const position = latestPosition();
  await view?.live.repeat(() => guideFrame(view, mine, position()));
}

/** @param {LiveView} view @param {Journey} mine @param {Fix} [fix] */
async function guideFrame({ live, picture, isLatest }, mine, fix) {
  try {
    const frame = await shrink(live.video, GUIDE_SIDE);
    const { message, outlines } = await mine.step(frame.blob, fix);
    if (!isLatest()) return;
    picture.setSize(frame.width, frame.height);
    picture.outline(...outlines);
    status.textContent = "";
    if (mine.isOver) begin();
    if (message) mine.announce(message);
  } catch (error) {
    if (!isLatest()) return;
    if (isBadRoute(error)) {
      begin();
      return show(routeFailure(error));
    }
    status.textContent = text(reasonFor(error));
    await pause(RETRY_MS);
  }
}

/** @param {unknown} error */
function routeFailure(error) {
  journey = undefined;
  return isBadRoute(error) ? failure("bad_route", /** @type {Error} */ (error).message) : failure(reasonFor(error));
}

offerLanguages(byId("language", HTMLSelectElement), () => show(shown));
byId("take", HTMLElement).addEventListener("click", () => pickFile(byId("camera", HTMLInputElement), identifyPhoto));
byId("choose", HTMLElement).addEventListener("click", () => pickFile(byId("gallery", HTMLInputElement), identifyPhoto));
liveButton.addEventListener("click", toggleLive);
followButton.addEventListener("click", toggleFollowing);
byId("show-route", HTMLElement).addEventListener("click", showRoute);
byId("other-route", HTMLElement).addEventListener("click", chooseRoute);
if (journey) showRoute();
