// The orbit camera of a recording, which has no program to ask. It moves as screens/orbit.py does,
// and makes the blocks that planning/encoding/blocks.py would.

import { BLOCKS } from "../../../../hosts/webgl/layout.js";
import { ZOOM_PER_NOTCH } from "../input.js";

const TURNS_PER_HEIGHT = 0.6;
const STEEPEST = (89 * Math.PI) / 180;
const WIDEST_DEPTH_RATIO = 2 ** 17; // that 24 bits of ordinary depth can hold

/**
 * @typedef {object} OrbitFrame What a recording says of a frame that may be orbited.
 * @property {number[]} position @property {number[]} target @property {number[]} up
 * @property {number[]} lens @property {number[]} origin @property {number[]} content
 * @property {boolean} logDepth
 */

/** @param {number[]} a @param {number[]} b */
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
/** @param {number[]} a @param {number} k */
const times = (a, k) => a.map((value) => value * k);
/** @param {number[]} a @param {number[]} b */
const plus = (a, b, k = 1) => a.map((value, axis) => value + k * b[axis]);
/** @param {number[]} a */
const normalized = (a) => times(a, 1 / Math.hypot(...a));
/** @param {number[]} a @param {number[]} b */
const cross = (a, b) => [1, 2, 0].map((i) => a[i] * b[(i + 1) % 3] - a[(i + 1) % 3] * b[i]);
/** @param {number} value @param {number} low @param {number} high */
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/**
 * The corners of a box, relative to a point.
 * @param {number[]} point @param {number[]} box
 */
function cornersFrom(point, box) {
  const corners = [0, 1, 2, 3, 4, 5, 6, 7];
  return corners.map((n) => point.map((value, axis) => box[axis + 3 * ((n >> axis) & 1)] - value));
}

/**
 * Overwrite members of a camera block.
 * @param {Float32Array} block @param {Record<string, number[]>} members
 */
export function patchCamera(block, members) {
  let at = 0;
  for (const [name, vectors] of Object.entries(BLOCKS.Camera)) {
    if (name in members) block.set(members[name], at);
    at += 4 * vectors;
  }
}

export class Orbit {
  /** @param {OrbitFrame} start */
  constructor({ position, target, up, lens, content }) {
    const offset = plus(position, target, -1);
    this.target = target;
    this.up = normalized(up);
    this.back = normalized(offset);
    this.distance = this.firstDistance = Math.hypot(...offset);
    this.zoomY = lens[1];
    if (Math.abs(dot(this.back, this.up)) > Math.sin(STEEPEST)) this.turn(0, 0, 1);
    const [right] = this.#axes();
    const slopes = cornersFrom(position, content).map((c) =>
      Math.abs(dot(c, right) / dot(c, this.back)),
    );
    /** The most that a narrow page may magnify sideways, and still show all that was in view. */
    this.mostZoomX = Math.max(lens[0], 0.9 / Math.max(...slopes));
  }

  /** @param {number} dx @param {number} dy @param {number} height */
  turn(dx, dy, height) {
    const [right] = this.#axes();
    const rate = (2 * Math.PI * TURNS_PER_HEIGHT) / height;
    const pitch = clamp(
      Math.asin(clamp(dot(this.back, this.up), -1, 1)) + dy * rate,
      -STEEPEST,
      STEEPEST,
    );
    const level = plus(
      times(cross(right, this.up), Math.cos(dx * rate)),
      right,
      -Math.sin(dx * rate),
    );
    this.back = plus(times(level, Math.cos(pitch)), this.up, Math.sin(pitch));
  }

  /** @param {number} dx @param {number} dy @param {number} height */
  pan(dx, dy, height) {
    const [right, above] = this.#axes();
    const perPixel = (2 * this.distance) / this.zoomY / height;
    this.target = plus(plus(this.target, above, dy * perPixel), right, -dx * perPixel);
  }

  /** @param {number} notches */
  zoom(notches) {
    const distance = this.distance * ZOOM_PER_NOTCH ** clamp(notches, -100, 100);
    this.distance = clamp(distance, 1e-5 * this.firstDistance, 1e3 * this.firstDistance);
  }

  /**
   * The members of the camera block for this view.
   * @param {OrbitFrame} frame @param {number} aspect
   */
  members({ lens, origin, content, logDepth }, aspect) {
    const [right, above, back] = this.#axes();
    const eye = plus(this.target, back, this.distance);
    const depths = cornersFrom(eye, content).map((corner) => -dot(corner, back));
    const far = 1.01 * Math.max(...depths, this.distance);
    const close = Math.max(0.99 * Math.min(...depths), Math.min(this.distance / 50, far / 1000));
    const near = logDepth ? close : Math.max(close, far / WIDEST_DEPTH_RATIO);
    const zoomY = (this.zoomY = Math.min(lens[1], this.mostZoomX * aspect));
    const rows = [
      [...times(right, zoomY / aspect), 0],
      [...times(above, zoomY), 0],
      [...times(back, (far + near) / (near - far)), (2 * far * near) / (near - far)],
      [...times(back, -1), 0],
    ];
    return {
      clip: [0, 1, 2, 3].flatMap((column) => rows.map((row) => row[column])),
      eye: plus(eye, origin, -1),
      forward: times(back, -1),
      depth: [near, far, 1 / Math.log2(far / near)],
    };
  }

  #axes() {
    const { up, back } = this;
    const alongUp = Math.hypot(...cross(up, back)) < 1e-9;
    const right = normalized(cross(up, alongUp ? [up[2], up[0], -up[1]] : back));
    return [right, cross(back, right), back];
  }
}
