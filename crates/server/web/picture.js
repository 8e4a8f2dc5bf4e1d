// Photos in the browser: shrinking them before they are sent, and showing them with shapes on top.

import { element, shape } from "./dom.js";

/**
 * @import {Point} from "./api.js"
 * @typedef {{blob: Blob, width: number, height: number}} Shrunk
 */

const JPEG_QUALITY = 0.85;

/**
 * Draws a picture at no more than `side` pixels, as a JPEG that has none of the original's metadata.
 * @param {HTMLImageElement | HTMLVideoElement} source
 * @param {number} side
 * @returns {Promise<Shrunk>}
 */
export async function shrink(source, side) {
  const full =
    source instanceof HTMLVideoElement
      ? [source.videoWidth, source.videoHeight]
      : [source.naturalWidth, source.naturalHeight];
  const [width, height] = full.map((length) => Math.max(1, Math.round(length * Math.min(1, side / Math.max(...full)))));
  const canvas = element("canvas", { width, height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  Object.assign(context, { fillStyle: "#fff", imageSmoothingQuality: "high" }).fillRect(0, 0, width, height);
  context.drawImage(source, 0, 0, width, height);
  const blob = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", JPEG_QUALITY));
  return { blob, width, height };
}

/**
 * Decodes a file, upright, or gives null when this browser cannot, as most cannot for HEIC.
 * @param {Blob} file
 */
export async function decode(file) {
  const image = element("img", { src: URL.createObjectURL(file) });
  const decoded = await image.decode().then(
    () => image,
    () => null,
  );
  URL.revokeObjectURL(image.src);
  return decoded;
}

/** A photo or a camera's view, under shapes that are drawn in the photo's own pixels. */
export class Picture {
  /** @param {HTMLImageElement | HTMLVideoElement} media */
  constructor(media) {
    this.shapes = shape("svg", { "aria-hidden": "true" });
    this.frame = element("div", { className: "picture" }, media, this.shapes);
  }

  /** @param {HTMLImageElement} image @param {string} description */
  static of(image, description) {
    const picture = new Picture(Object.assign(image, { alt: description, draggable: false }));
    picture.setSize(image.naturalWidth, image.naturalHeight);
    return picture;
  }

  /** @param {number} width @param {number} height */
  setSize(width, height) {
    this.shapes.setAttribute("viewBox", `0 0 ${width} ${height}`);
  }

  /** Replaces the shapes. @param {(Point[] | null | undefined)[]} outlines */
  outline(...outlines) {
    this.shapes.replaceChildren(
      ...outlines.flatMap((corners) => (corners ? shape("polygon", { points: corners.join(" ") }) : [])),
    );
  }
}
