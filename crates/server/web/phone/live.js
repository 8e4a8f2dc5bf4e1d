// The camera's live view, of which only frames that are sharp and show something new are passed on.

import { element } from "../dom.js";

/** Frames are judged at this size, this often. */
const [WIDTH, HEIGHT] = [160, 120];
const INTERVAL_MS = 200;

/** A frame is sharp when it has this share of the detail of the best recent one, and more than a blank wall has. */
const SHARP_SHARE = 0.75;
const MIN_DETAIL = 2;

/** What is left of the best detail after each frame, so that a plainer scene soon sets its own standard. */
const MEMORY = 0.95;

/** The mean difference in grey levels from which a frame is new, and under which the camera is at rest. */
const CHANGED = 10;
const STEADY = 14;

/** The side of the blocks that frames are compared in, so that a trembling hand is no change. */
const BLOCK = 8;

export class Camera {
  video = element("video", { autoplay: true, muted: true, playsInline: true });
  #canvas = /** @type {CanvasRenderingContext2D} */ (
    element("canvas", { width: WIDTH, height: HEIGHT }).getContext("2d", { willReadFrequently: true })
  );
  #stopped = false;
  /** Keeps the screen on, without which the camera stops. @type {WakeLockSentinel | undefined} */
  #awake;

  /** Fails when there is no camera, or the visitor refuses it. */
  async start() {
    const wanted = { facingMode: "environment", width: { ideal: 1280 } };
    this.video.srcObject = await navigator.mediaDevices.getUserMedia({ video: wanted });
    this.#awake = await navigator.wakeLock?.request().catch(() => undefined);
    if (this.#stopped) this.stop();
    else await this.video.play();
  }

  stop() {
    this.#stopped = true;
    this.#awake?.release();
    if (this.video.srcObject instanceof MediaStream) for (const track of this.video.srcObject.getTracks()) track.stop();
  }

  /** Calls `look` a few times a second, never twice at once, until the camera is stopped. @param {() => Promise<void>} look */
  async repeat(look) {
    for (; !this.#stopped; await pause(INTERVAL_MS)) if (!document.hidden) await look();
  }

  /**
   * Calls `send` whenever the video shows a frame worth sending.
   * @param {() => Promise<boolean>} send tells whether the frame was answered; if not, the same view is sent again
   * @param {() => void} moved is called while the view differs from the one that was sent last
   */
  async watch(send, moved) {
    let bestDetail = 0;
    /** @type {Float32Array | undefined} */ let sent;
    /** @type {Float32Array | undefined} */ let previous;
    await this.repeat(async () => {
      const { detail, blocks } = this.#measure();
      bestDetail = Math.max(detail, MEMORY * bestDetail);
      const isSharp = detail >= Math.max(MIN_DETAIL, SHARP_SHARE * bestDetail) && difference(blocks, previous) < STEADY;
      previous = blocks;
      if (difference(blocks, sent) < CHANGED) return;
      moved();
      if (isSharp && (await send())) sent = blocks;
    });
  }

  /** The frame's mean absolute Laplacian, and the brightness of each block. */
  #measure() {
    this.#canvas.drawImage(this.video, 0, 0, WIDTH, HEIGHT);
    const { data } = this.#canvas.getImageData(0, 0, WIDTH, HEIGHT);
    const green = (/** @type {number} */ x, /** @type {number} */ y) => data[4 * (y * WIDTH + x) + 1];
    const blocks = new Float32Array((WIDTH / BLOCK) * (HEIGHT / BLOCK));
    let detail = 0;
    for (let y = 1; y < HEIGHT - 1; y++) {
      for (let x = 1; x < WIDTH - 1; x++) {
        detail += Math.abs(4 * green(x, y) - green(x - 1, y) - green(x + 1, y) - green(x, y - 1) - green(x, y + 1));
        blocks[Math.floor(y / BLOCK) * (WIDTH / BLOCK) + Math.floor(x / BLOCK)] += green(x, y) / BLOCK ** 2;
      }
    }
    return { detail: detail / (WIDTH * HEIGHT), blocks };
  }
}

/** @param {number} ms */
export function pause(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** @param {Float32Array} blocks @param {Float32Array} [others] */
function difference(blocks, others) {
  return others ? blocks.reduce((sum, value, n) => sum + Math.abs(value - others[n]), 0) / blocks.length : Infinity;
}
