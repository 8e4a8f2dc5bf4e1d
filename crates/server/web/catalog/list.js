// The list of landmarks, live or deleted, searched and paged by the server.

import { call, landmarkPath } from "../api.js";
import { byId, element } from "../dom.js";
import { attempt, button, handler, say } from "./messages.js";

/** @import {Landmark} from "../api.js" */

/** The pause in typing after which the search is sent. */
const TYPING_MS = 200;

const list = byId("list", HTMLElement);
const search = byId("search", HTMLInputElement);
const removed = byId("removed", HTMLInputElement);
const more = byId("more", HTMLButtonElement);

export class List {
  /** The name of the landmark that is open. */
  current = "";
  #next = "";
  #turn = 0;
  #open;

  /** @param {(name: string) => unknown} open */
  constructor(open) {
    this.#open = open;
    let timer = 0;
    search.addEventListener("input", () => {
      clearTimeout(timer);
      timer = setTimeout(attempt, TYPING_MS, () => this.refresh());
    });
    removed.addEventListener("change", () => attempt(() => this.refresh()));
    more.addEventListener(
      "click",
      handler(() => this.#load(this.#next)),
    );
  }

  refresh() {
    return this.#load("");
  }

  /** @param {string} name */
  select(name) {
    this.current = name;
    for (const entry of list.querySelectorAll("button[value]"))
      entry.ariaCurrent = String(entry.getAttribute("value") === name);
  }

  /** @param {string} name */
  async restore(name) {
    await call("POST", `${landmarkPath(name)}/restore`);
    say(`Restored ${name}.`);
    await this.refresh();
  }

  /** @param {string} after */
  async #load(after) {
    const turn = ++this.#turn;
    const page = await call("GET", "landmarks", {
      query: { search: search.value, removed: String(removed.checked), after },
    });
    if (turn !== this.#turn) return;
    if (!after) list.replaceChildren();
    list.append(...page.landmarks.map((/** @type {Landmark} */ landmark) => this.#entry(landmark)));
    this.select(this.current);
    this.#next = page.next;
    more.hidden = page.next === null;
    const nothing = search.value
      ? "No landmark matches."
      : removed.checked
        ? "Nothing is deleted."
        : "No landmarks yet.";
    byId("nothing", HTMLElement).textContent = list.children.length > 0 ? "" : nothing;
  }

  /** @param {Landmark} landmark */
  #entry({ name, annotation: { title = {} }, views }) {
    if (removed.checked) {
      const restore = button("Restore", () => this.restore(name), "small");
      return element(
        "li",
        {},
        element("span", {}, name),
        restore,
        button("Purge", () => this.#purge(name), "small danger"),
      );
    }
    const facts = [title.default ?? Object.values(title)[0], views.length === 1 ? "1 photo" : `${views.length} photos`];
    const entry = Object.assign(
      button(name, () => this.#open(name)),
      { value: name },
    );
    entry.append(element("span", { className: "faint" }, facts.filter(Boolean).join(" · ")));
    return element("li", {}, entry);
  }

  /** @param {string} name */
  async #purge(name) {
    if (!confirm(`Erase ${name} and its photos for good?`)) return;
    await call("DELETE", landmarkPath(name), { query: { purge: "true" } });
    say(`Purged ${name}.`);
    await this.refresh();
  }
}
