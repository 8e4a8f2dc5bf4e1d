// Following a route. The server keeps nothing, so the route and the guide's state go with every frame.

import { Problem, call } from "../api.js";
import { byId, element } from "../dom.js";
import { pageLanguage, text } from "./language.js";
import { speak } from "./speech.js";

/**
 * @import {Fix, Point} from "../api.js"
 * @typedef {{stops: {landmark: string, instruction: string}[]}} Route
 * @typedef {{event: "ahead" | "passed" | "missed", stop: number, landmark: string, side: string | null,
 *   instruction: string}} GuideEvent
 */

const card = byId("route", HTMLElement);
const latest = byId("route-latest", HTMLElement);

export class Journey {
  #route;
  #state = {};
  #frame = 0;
  #started = performance.now();
  /** The last thing that has happened to each stop. @type {GuideEvent["event"][]} */
  #passages = [];

  /** @param {Route} route */
  constructor(route) {
    this.#route = route;
  }

  /** Has the server read a CSV or GPX file. The page's address then holds the route, to be sent on. @param {File} file */
  static async fromFile(file) {
    const route = await call("POST", "route", { file });
    history.replaceState(null, "", `#${new URLSearchParams({ route: JSON.stringify(route) })}`);
    return new Journey(route);
  }

  /** The route in the page's address, if it holds one. */
  static fromAddress() {
    try {
      const route = JSON.parse(new URLSearchParams(location.hash.slice(1)).get("route") ?? "");
      return Array.isArray(route.stops) ? new Journey(route) : undefined;
    } catch {
      return undefined;
    }
  }

  static hide() {
    card.hidden = true;
  }

  again() {
    return new Journey(this.#route);
  }

  /** Whether every stop is behind. */
  get isOver() {
    return ["passed", "missed"].includes(this.#passages[this.#route.stops.length - 1]);
  }

  /** Shows the stops. @param {string} message */
  show(message) {
    const items = this.#route.stops.map(({ landmark, instruction }, stop) => {
      const passage = this.#passages[stop];
      const badge = passage ? element("span", { className: `badge ${passage}` }, text(`stop_${passage}`)) : "";
      const name = element(
        "p",
        { className: "row verdict" },
        element("strong", { dir: "auto" }, String(landmark)),
        badge,
      );
      return element("li", {}, name, element("p", { className: "faint", dir: "auto" }, String(instruction ?? "")));
    });
    byId("route-stops", HTMLElement).replaceChildren(...items);
    latest.textContent = message;
    card.hidden = false;
  }

  /** Shows and says. @param {string} message */
  announce(message) {
    this.show(message);
    speak(message, pageLanguage());
  }

  /**
   * Sends one frame. Gives what there is to say about it, which may be nothing, and the outlines of the stops in it.
   * @param {Blob} photo
   * @param {Fix} [fix]
   * @returns {Promise<{message: string, outlines: Point[][]}>}
   */
  async step(photo, fix) {
    const when = { frame: this.#frame++, time_s: (performance.now() - this.#started) / 1000 };
    const carried = { route: JSON.stringify(this.#route), state: JSON.stringify(this.#state) };
    /** @type {{events: GuideEvent[], in_view: {outline: Point[]}[], state: object}} */
    const { events, in_view, state } = await call("POST", "guide", { form: { photo, ...carried, ...when, ...fix } });
    this.#state = state;
    for (const { stop, event } of events) this.#passages[stop] = event;
    const sentences = [...events.map(sentence), ...(this.isOver ? [text("route_over")] : [])];
    return { message: sentences.join(" "), outlines: in_view.map(({ outline }) => outline) };
  }
}

/** Whether a failure is the route's own fault, so that trying again will not help. @param {unknown} error */
export function isBadRoute(error) {
  return error instanceof Problem && [400, 404, 413, 422].includes(error.status);
}

/** @param {GuideEvent} event */
function sentence({ event, landmark, side, instruction }) {
  const said = text(event === "ahead" ? `ahead_${side}` : event, { landmark });
  return event === "passed" ? said : `${said} ${instruction}`.trim();
}
