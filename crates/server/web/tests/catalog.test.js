import assert from "node:assert/strict";
import { test } from "node:test";
import { ADD_TOKEN, DESKTOP, PHONE, choose, daymark, inspect, press, sample, see, start } from "./harness.js";

const { open, token } = await start();
const signedIn = `catalog#token=${token}`;

/** Where a pixel of the 640×480 photo in the panel is on the screen. */
async function onScreen(page, x, y) {
  await page.locator(".picture").scrollIntoViewIfNeeded();
  const box = await page.locator(".picture").boundingBox();
  const scale = Math.min(box.width / 640, box.height / 480);
  return [box.x + box.width / 2 + (x - 320) * scale, box.y + box.height / 2 + (y - 240) * scale];
}

function assertNear(numbers, expected) {
  assert.ok(
    numbers.length === expected.length && numbers.every((it, n) => Math.abs(it - expected[n]) <= 2),
    `${numbers}`,
  );
}

test("a sign is boxed, annotated, tried, deleted and restored", async (t) => {
  const page = await open(t, signedIn, DESKTOP);
  assert.ok(!page.url().includes(token));
  await inspect(page, "catalog-start");
  await choose(page, "Add a landmark", sample("streets/street-1.jpg"));
  await press(page, "Box");
  await page.mouse.move(...(await onScreen(page, 275, 296)));
  await page.mouse.down();
  await page.mouse.move(...(await onScreen(page, 145, 244)));
  await page.mouse.up();
  const typed = { Name: "<b>Zusox</b>/market", Latitude: "47.5", Longitude: "15.25", Title: "Markt", Language: "DE" };
  for (const [label, text] of Object.entries(typed)) await page.getByLabel(label, { exact: true }).fill(text);
  await inspect(page, "catalog-adding");
  await press(page, "Save");
  await see(page, "A good photo to learn from");
  const [stored] = daymark("show", typed.Name);
  assertNear(stored.views[0].region.box, [145, 244, 130, 52]);
  assert.deepEqual([stored.position, stored.annotation], [{ lat: 47.5, lon: 15.25 }, { title: { de: "Markt" } }]);
  assert.ok((await page.locator(".feature").count()) > 20);
  await inspect(page, "catalog-landmark");

  await choose(page, "Try a photo", sample("streets/street-2.jpg"));
  await see(page, "Test: street-2.jpg");
  assert.ok((await page.locator(".picture polygon").count()) >= 2);
  await inspect(page, "catalog-trying");

  await press(page, /Zusox/);
  await press(page, "Delete");
  await see(page, "Deleted");
  assert.equal(daymark("list", "--removed").length, 1);
  await page.getByLabel("Show deleted").check();
  await press(page, "Restore");
  await see(page, "Nothing is deleted");
  assert.equal(daymark("list").length, 4);
});

test("on a phone, a landmark is searched for and given a polygon", async (t) => {
  const page = await open(t, signedIn, PHONE);
  await page.getByLabel("Search names").fill("ALTER");
  await page.getByRole("button", { name: /mill-row/ }).waitFor({ state: "detached" });
  await inspect(page, "catalog-phone-list");
  await press(page, /old-market/);
  await press(page, "Polygon");
  const corners = [
    [60, 80],
    [560, 100],
    [540, 400],
    [80, 380],
  ];
  for (const corner of corners) await page.touchscreen.tap(...(await onScreen(page, ...corner)));
  await press(page, "Save the marked part");
  await see(page, "learned again");
  assertNear(daymark("show", "old-market")[0].views[0].region.polygon.flat(), corners.flat());
  await page.evaluate(() => scrollTo(0, 0));
  await inspect(page, "catalog-phone-landmark");
});

test("an edit does not overwrite someone else's", async (t) => {
  const page = await open(t, signedIn, DESKTOP);
  await press(page, /mill-row/);
  await page.getByLabel("Seen from").fill("80");
  await press(page, "Save");
  await see(page, "Saved.");
  daymark("learn", "mill-row", "--radius", "300");
  await press(page, "Save");
  await see(page, "Someone else has changed");
  const [{ radius_m, annotation }] = daymark("show", "mill-row");
  assert.deepEqual([radius_m, annotation.title], [300, { de: "Mühlenzeile", default: "Mill Row" }]);
});

test("a wrong token is refused, and the adding token only adds", async (t) => {
  const page = await open(t, "catalog", DESKTOP);
  await page.getByLabel("Token").fill("wrong");
  await press(page, "Sign in");
  await see(page, "not this server's token");
  await inspect(page, "catalog-sign-in");
  await page.getByLabel("Token").fill(ADD_TOKEN);
  await press(page, "Sign in");
  await press(page, /harbour-terrace/);
  await see(page, "needs the full token");
  assert.equal(await page.getByRole("button", { name: "Delete" }).count(), 0);
  await choose(page, "Add a photo", sample("visitor.jpg"));
  await press(page, "Save");
  await see(page, "2 photos");
});
