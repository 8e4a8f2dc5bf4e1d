// Where the visitor is. Phones strip that from the photos they upload, so the browser is asked.

import { byId } from "../dom.js";

/** @import {Fix} from "../api.js" */

/** An answer without a position is better than a long wait, or than a prompt that nobody answers. */
const PATIENCE_MS = 4000;

/** A car in town covers about 40 m in this time. */
const MAX_AGE_MS = 3000;

const allowed = byId("locate", HTMLInputElement);
const note = byId("location-note", HTMLElement);

/** The position, or nothing when the visitor or the device withholds it. @returns {Promise<Fix | undefined>} */
export async function locate() {
  const fix = allowed.checked ? await askBrowser() : undefined;
  note.hidden = fix !== undefined || !allowed.checked;
  return fix;
}

/** Gives a function that tells the last known position at once, and meanwhile asks for a newer one. */
export function latestPosition() {
  /** @type {Fix | undefined} */
  let latest;
  let asking = false;
  return () => {
    if (!asking) locate().then((fix) => ([latest, asking] = [fix, false]));
    asking = true;
    return latest;
  };
}

/** @returns {Promise<Fix | undefined>} */
function askBrowser() {
  return new Promise((resolve) => {
    setTimeout(resolve, PATIENCE_MS, undefined);
    navigator.geolocation.getCurrentPosition(
      ({ coords }) => resolve({ lat: coords.latitude, lon: coords.longitude, accuracy_m: coords.accuracy }),
      () => resolve(undefined),
      { enableHighAccuracy: true, maximumAge: MAX_AGE_MS },
    );
  });
}
