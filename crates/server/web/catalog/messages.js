// Telling what came of an action, and the buttons that start one.

import { byId, element } from "../dom.js";

/** @import {Rating} from "../api.js" */

const SHOWN_MS = 9000;

/** @type {Record<string, string>} */
const FLAWS = {
  too_small: "It is small in the photo: move closer or zoom in.",
  blurred: "It is blurred: hold still and focus on it.",
  featureless: "It has little detail: include lettering or a distinct shape.",
};

const bar = byId("message", HTMLElement);
let timer = 0;

/** @param {string} text @param {...Node} actions */
export function say(text, ...actions) {
  clearTimeout(timer);
  bar.classList.remove("failed");
  bar.replaceChildren(element("span", {}, text), ...actions);
  timer = setTimeout(() => bar.replaceChildren(), SHOWN_MS);
}

/** Runs `action`. If it fails, the reason stays on the screen until it is closed. @param {() => unknown} action */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    const reason = error instanceof Error ? error.message : String(error);
    say(
      `${reason[0].toUpperCase()}${reason.slice(1)}.`,
      button("Close", () => bar.replaceChildren(), "small"),
    );
    bar.classList.add("failed");
    clearTimeout(timer);
  }
}

/** Wraps `action` as an event handler that ignores events while it is at work. @param {() => unknown} action */
export function handler(action) {
  let working = false;
  return async (/** @type {Event} */ event) => {
    event.preventDefault();
    if (working) return;
    working = true;
    await attempt(action);
    working = false;
  };
}

/** @param {string} label @param {() => unknown} action */
export function button(label, action, className = "") {
  return element("button", { type: "button", className, onclick: handler(action) }, label);
}

/** What to do about a photo's flaws. @param {Rating} rating */
export function adviceOn({ flaws }) {
  return flaws.map((flaw) => FLAWS[flaw] ?? flaw).join(" ");
}
