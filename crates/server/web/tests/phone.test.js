import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { DESKTOP, PHONE, choose, daymark, folder, inspect, press, sample, see, start } from "./harness.js";

function ffmpeg(inputs, filter, name) {
  const given = inputs.flatMap((input) => ["-i", sample(input)]);
  execFileSync("ffmpeg", ["-v", "error", ...given, "-filter_complex", filter, join(folder, name)]);
  return join(folder, name);
}

// The camera shows a known building for 1.2 s, then another street out of focus for as long, over and over.
const film = ffmpeg(
  ["visitor.jpg", "streets/street-4.jpg"],
  "[0]loop=29:1[sharp];[1]gblur=sigma=9,loop=29:1[blurred];[sharp][blurred]concat,setpts=N/25/TB,format=yuv420p",
  "camera.y4m",
);
const { open, log } = await start(["--use-fake-device-for-media-stream", `--use-file-for-fake-video-capture=${film}`]);
const AT_THE_HARBOUR = {
  permissions: ["geolocation"],
  geolocation: { latitude: 47.07031, longitude: 15.43752, accuracy: 15 },
};

function answers(page) {
  const seen = [];
  page.on("response", (response) => response.url().endsWith("/identify") && seen.push(response.json()));
  return seen;
}

test("a large photo is shrunk, sent with the position, outlined and explained", async (t) => {
  const page = await open(t, "", { ...PHONE, ...AT_THE_HARBOUR });
  const seen = answers(page);
  await inspect(page, "phone-start");
  await choose(page, "Take a photo", ffmpeg(["visitor.jpg"], "scale=3200:2400", "large.jpg"));
  await page.getByRole("heading", { name: "Harbour Terrace" }).waitFor();
  const { search, outline } = await seen[0];
  assert.ok(search === "nearby" && Math.max(...outline.flat()) <= 1024);
  assert.equal(await page.locator(".picture polygon").count(), 1);
  assert.deepEqual(await page.locator("#nearby summary span").allTextContents(), [
    "Old Market",
    "140 m",
    "Mill Row",
    "150 m",
  ]);
  await inspect(page, "phone-identified");
  assert.ok(log.some((line) => line.includes("/v1/identify")) && !/47\.07|15\.43752|harbour/.test(log.join()));
});

test("it works without a position, and shows and speaks the visitor's language", async (t) => {
  const page = await open(t, "", { ...DESKTOP, locale: "de-AT" });
  await page.evaluate(() => (speechSynthesis.speak = ({ text, lang }) => (window.spoken ??= []).push([text, lang])));
  await choose(page, "Foto wählen", sample("visitor.jpg"));
  await see(page, "Ihr Standort ist nicht verfügbar");
  await press(page, "Vorlesen");
  assert.deepEqual((await page.evaluate(() => window.spoken))[0], ["Hafenterrasse", "de"]);
  await inspect(page, "phone-on-desktop");
  await page.getByLabel("Sprache").selectOption("en");
  await page.getByRole("heading", { name: "Harbour Terrace" }).waitFor();
});

test("what is not recognised says so, and what to try", async (t) => {
  const page = await open(t, "", { ...PHONE, ...AT_THE_HARBOUR });
  await choose(page, "Choose a photo", sample("sign.jpg"));
  await see(page, "Fit the whole front");
  await inspect(page, "phone-unknown");
  await choose(page, "Choose a photo", ffmpeg(["sign.jpg"], "lutrgb=val/20:val/20:val/20", "dark.jpg"));
  await see(page, "The photo is too dark");
  await choose(page, "Choose a photo", sample("buildings.csv"));
  await see(page, "cannot be read as a photo");
  await page.context().setOffline(true);
  await choose(page, "Choose a photo", sample("visitor.jpg"));
  await see(page, "cannot be reached");
});

test("the live view sends a sharp scene once, and blurred ones never", async (t) => {
  const page = await open(t, "", { ...PHONE, ...AT_THE_HARBOUR, permissions: ["camera", "geolocation"] });
  const seen = answers(page);
  await press(page, "Live view");
  await page.getByRole("heading", { name: "Harbour Terrace" }).waitFor();
  await page.waitForTimeout(3000);
  assert.equal(seen.length, 1);
  await press(page, "Live view");
  assert.equal(await page.locator("video").count(), 0);
});

test("a route is read from a file, passed on as a link, and spoken", async (t) => {
  const sender = await open(t, "", PHONE);
  writeFileSync(join(folder, "bad.csv"), "landmark\nnowhere\n");
  writeFileSync(join(folder, "route.csv"), "Landmark;Instruction\nmill-row;Go on.\nharbour-terrace;Turn <left>.\n");
  await choose(sender, "Route", join(folder, "bad.csv"));
  await see(sender, '"nowhere", which the catalog does not have');
  await choose(sender, "Route", join(folder, "route.csv"));
  await see(sender, "Turn <left>.");

  const page = await open(t, new URL(sender.url()).hash, { ...PHONE, permissions: ["camera"] });
  await page.evaluate(() => (speechSynthesis.speak = ({ text }) => (window.spoken ??= []).push(text)));
  await press(page, "Guide me");
  await page.locator(".badge.ahead").waitFor();
  const [, announced] = await page.evaluate(() => window.spoken);
  assert.equal(announced, "mill-row was missed. Go on. harbour-terrace straight ahead. Turn <left>.");
  await inspect(page, "phone-route");
});

test("an annotation stays text", async (t) => {
  const markup = "<img src=x onerror=alert(1)><b>bold</b>";
  daymark("learn", markup, sample("streets/street-1.jpg"), "--description", markup);
  const page = await open(t, "", { ...PHONE, ...AT_THE_HARBOUR });
  await choose(page, "Choose a photo", sample("streets/street-1.jpg"));
  await page.getByRole("heading", { name: markup }).waitFor();
  assert.equal(await page.locator("#answer :is(img, b)").count(), 0);
});

test("every translation has every text", () => {
  const texts = JSON.parse(readFileSync(new URL("../phone/texts.json", import.meta.url)));
  for (const translation of Object.values(texts)) assert.deepEqual(Object.keys(translation), Object.keys(texts.en));
});
