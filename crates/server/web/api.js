// The server's API. Paths are relative, so the pages work under any prefix that a proxy gives them.

/**
 * @typedef {[number, number]} Point
 * @typedef {{lat: number, lon: number}} Position
 * @typedef {Position & {accuracy_m: number}} Fix
 * @typedef {Record<string, string>} Translations
 * @typedef {{title?: Translations, description?: Translations, link?: string, data?: unknown}} Annotation
 * @typedef {"whole" | {box: [number, number, number, number]} | {polygon: Point[]}} Region
 * @typedef {{number: number, source: string, width: number, height: number, region: Region,
 *   position: Position | null}} View
 * @typedef {{position: Position | null, radius_m: number | null, annotation: Annotation}} Details
 * @typedef {Details & {name: string, version: number, views: View[]}} Landmark
 * @typedef {Landmark & {distance_m: number}} Near
 * @typedef {{grade: "poor" | "fair" | "good", flaws: string[]}} Rating
 * @typedef {{landmark: string, score: number, outline: Point[] | null}} Candidate
 * @typedef {{status: "identified" | "uncertain" | "unknown", landmark: string | null, score: number,
 *   advice: string[], outline: Point[] | null, position: Position | null, annotation: Annotation | null,
 *   candidates: Candidate[]}} Identification
 * @typedef {Record<string, string | number | Blob | undefined>} Form
 */

/** The server's refusal, or with status 0, the failure to reach it. */
export class Problem extends Error {
  /** @param {number} status @param {string} detail */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** Longer than the server takes to give up by itself. */
const TIMEOUT_MS = 65_000;

let token = "";

/** Sends this token with every later request. @param {string} given */
export function useToken(given) {
  token = given;
}

/**
 * Gives the reply's JSON, its picture, or null when it is empty.
 * @param {string} method
 * @param {string} path what follows `v1/`
 * @param {{query?: Record<string, string | number>, form?: Form, json?: unknown, file?: Blob, version?: number}} [request]
 * @returns {Promise<any>}
 */
export async function call(method, path, { query = {}, form, json, file, version } = {}) {
  const url = new URL(`v1/${path}`, document.baseURI);
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, String(value));
  const headers = new Headers(token ? { Authorization: `Bearer ${token}` } : {});
  if (version !== undefined) headers.set("If-Match", `"${version}"`);
  if (json !== undefined) headers.set("Content-Type", "application/json");
  const body = form ? formData(form) : (file ?? JSON.stringify(json));

  const response = await fetch(url, { method, headers, body, signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() => {
    throw new Problem(0, "the server cannot be reached");
  });
  if (!response.ok) {
    const problem = await response.json().catch(() => ({}));
    throw new Problem(response.status, problem.detail ?? `the server answered ${response.status}`);
  }
  if (response.status === 204) return null;
  return response.headers.get("Content-Type")?.startsWith("image/") ? response.blob() : response.json();
}

/** @param {string} name */
export function landmarkPath(name) {
  return `landmarks/${encodeURIComponent(name)}`;
}

/** @param {Form} fields */
function formData(fields) {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) {
    if (value !== undefined) form.set(name, value instanceof Blob ? value : String(value));
  }
  return form;
}
