// The catalog page: signing in, and the one panel that is open beside the list.

import { Problem, call, landmarkPath, useToken } from "../api.js";
import { byId, pickFile } from "../dom.js";
import { addingPanel } from "./adding.js";
import { LandmarkPanel } from "./landmark.js";
import { List } from "./list.js";
import { attempt, handler } from "./messages.js";
import { tryingPanel } from "./trying.js";

const panel = byId("panel", HTMLElement);
const entrance = byId("entrance", HTMLElement);

export class Page {
  list = new List((name) => this.open(name));
  /** Whether the token allows more than adding. */
  mayEdit = false;
  #turn = 0;

  /** @param {string} name @param {number} [view] */
  open(name, view) {
    return this.show(name, async () => new LandmarkPanel(this, await call("GET", landmarkPath(name)), view).nodes);
  }

  /** @param {string} [name] the landmark that the photo is a further view of */
  addView(name) {
    pickPhoto((file) => this.show(name ?? "", () => addingPanel(this, file, name)));
  }

  close() {
    return this.show("", async () => []);
  }

  /** Shows the panel that `make` gives, unless another was asked for meanwhile. @param {string} name @param {() => Promise<Node[]>} make */
  async show(name, make) {
    const turn = ++this.#turn;
    const nodes = await make();
    if (turn !== this.#turn) return;
    this.list.select(name);
    panel.replaceChildren(...nodes);
    (nodes.length > 0 ? panel : byId("add", HTMLElement)).focus({ preventScroll: true });
    scrollTo(0, 0);
  }
}

/** @param {(file: File) => unknown} use */
function pickPhoto(use) {
  pickFile(byId("file", HTMLInputElement), (file) => attempt(() => use(file)));
}

/** The token is kept for this tab alone. @param {string} token */
async function signIn(token) {
  useToken(token);
  sessionStorage.removeItem("token");
  const { role } = await call("GET", "token").catch((problem) => {
    throw problem.status === 401 ? new Problem(401, "that is not this server's token") : problem;
  });
  page.mayEdit = role === "full";
  sessionStorage.setItem("token", token);
  entrance.hidden = true;
  byId("workspace", HTMLElement).hidden = false;
  byId("removed-choice", HTMLElement).hidden = !page.mayEdit;
  await page.list.refresh();
}

async function start() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token") ?? sessionStorage.getItem("token");
  history.replaceState(null, "", location.pathname);
  if (token) await attempt(() => signIn(token));
  entrance.hidden = !byId("workspace", HTMLElement).hidden;
}

const page = new Page();
const tryPhoto = (/** @type {File} */ file) => page.show(page.list.current, () => tryingPanel(file, page.list.current));
entrance.addEventListener(
  "submit",
  handler(() => signIn(byId("token", HTMLInputElement).value.trim())),
);
byId("add", HTMLElement).addEventListener("click", () => page.addView());
byId("try", HTMLElement).addEventListener("click", () => pickPhoto(tryPhoto));
byId("back", HTMLElement).addEventListener("click", () => page.close());
addEventListener("hashchange", start);
await start();
