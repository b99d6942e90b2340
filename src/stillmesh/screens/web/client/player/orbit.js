// The orbit camera of a recording, which has no program to ask. It moves as screens/orbit.py does,
// and makes the blocks that planning/encoding/blocks.py would.

import { BLOCKS } from "../../../../hosts/webgl/layout.js";
import { ZOOM_PER_NOTCH } from "../input.js";

const TURNS_PER_HEIGHT = 0.6;
const ZOOM_PER_FOCUS = 0.6;
const FIT_MARGIN = 1.12;
const STEEPEST = (89 * Math.PI) / 180;
const WIDEST_DEPTH_RATIO = 2 ** 17; // that 24 bits of ordinary depth can hold

/**
 * @typedef {object} OrbitFrame What a recording says of a frame that may be orbited.
 * @property {number[]} position @property {number[]} target @property {number[]} up
 * @property {number[]} lens @property {number[]} origin @property {number[]} content
 * @property {boolean} logDepth @property {boolean} orthographic
 * @property {boolean} isFraming whether the camera merely frames the first content
 * @property {number[] | null} subject the box to fit, where that is not all the content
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

/** @param {number[]} a @param {number[]} b the box around both */
export function joinBoxes(a, b) {
  return a.map((value, at) => (at < 3 ? Math.min : Math.max)(value, b[at]));
}

export class Orbit {
  /**
   * @param {OrbitFrame} start @param {number[]} all the box around the content of every frame
   */
  constructor({ position, target, up, lens, content, orthographic, isFraming, subject }, all) {
    const offset = plus(position, target, -1);
    this.orthographic = orthographic;
    this.target = target;
    this.up = normalized(up);
    this.back = normalized(offset);
    this.distance = Math.hypot(...offset);
    /** Half the height that the picture spans: at depth 1, or anywhere if it is orthographic. */
    this.half = 1 / lens[1];
    /** How much a narrow page widens the view, to show all that was in it. */
    this.widening = 1;
    if (isFraming && String(all) !== String(content)) this.fit(all, lens[1] / lens[0]);
    this.firstSpan = this.#span();
    const [right] = this.#axes();
    const reaches = cornersFrom(this.#eye(), isFraming ? all : (subject ?? content)).map((corner) =>
      Math.abs(dot(corner, right) / (orthographic ? 1 : dot(corner, this.back))),
    );
    this.narrowestAspect = Math.min(lens[1] / lens[0], Math.max(...reaches) / 0.9 / this.half);
  }

  /** What the user has changed, as plain data. */
  get place() {
    const { target, back, distance, half } = this;
    return { target, back, distance, half };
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
    const perPixel = this.#span() / height;
    this.target = plus(plus(this.target, above, dy * perPixel), right, -dx * perPixel);
  }

  /**
   * @param {number} notches
   * @param {number[]} toward right of and below the centre, in picture heights
   */
  zoom(notches, toward) {
    const aside = this.#aside(toward);
    const factor = this.#scale(ZOOM_PER_NOTCH ** clamp(notches, -100, 100));
    this.target = plus(this.target, aside, 1 - factor);
  }

  /** @param {number[]} toward as for `zoom` @param {number} depth of the surface there */
  focus(toward, depth) {
    const share = this.orthographic ? 1 : depth / this.distance;
    this.target = plus(plus(this.#eye(), this.back, -depth), this.#aside(toward), share);
    this.#scale(ZOOM_PER_FOCUS * share);
  }

  /** @param {number[]} box @param {number} aspect */
  fit(box, aspect) {
    const [right, above, back] = this.#axes();
    this.target = times(plus(box.slice(0, 3), box.slice(3)), 0.5);
    const corners = cornersFrom(this.target, box);
    const halves = corners.map((corner) => {
      const reach = Math.max(Math.abs(dot(corner, right)) / aspect, Math.abs(dot(corner, above)));
      return (FIT_MARGIN * reach) / this.widening;
    });
    if (!Math.max(...halves)) return;
    const depths = corners.map((corner) => dot(corner, back));
    if (this.orthographic) this.half = Math.max(...halves);
    this.distance = this.orthographic
      ? 2 * Math.hypot(...corners[0])
      : Math.max(...halves.map((half, at) => Math.max(half / this.half + depths[at], 1.2 * depths[at])));
  }

  /**
   * The near and far planes that hold a frame's content.
   * @param {OrbitFrame} frame
   */
  planes({ content, logDepth }) {
    const depths = cornersFrom(this.#eye(), content).map((corner) => -dot(corner, this.back));
    const [least, most] = [Math.min(...depths), Math.max(...depths)];
    if (this.orthographic) {
      const slack = 0.01 * Math.max(most - least, this.distance);
      return [least - slack, most + slack];
    }
    const far = 1.01 * Math.max(most, this.distance);
    const close = Math.max(0.99 * least, Math.min(this.distance / 50, far / 1000));
    return [logDepth ? close : Math.max(close, far / WIDEST_DEPTH_RATIO), far];
  }

  /**
   * The members of the camera block for this view.
   * @param {OrbitFrame} frame @param {number} aspect
   */
  members(frame, aspect, [near, far] = this.planes(frame)) {
    const [right, above, back] = this.#axes();
    this.widening = Math.max(1, this.narrowestAspect / aspect);
    const zoom = 1 / (this.half * this.widening);
    const depthRows = this.orthographic
      ? [
          [...times(back, 2 / (near - far)), (far + near) / (near - far)],
          [0, 0, 0, 1],
        ]
      : [
          [...times(back, (far + near) / (near - far)), (2 * far * near) / (near - far)],
          [...times(back, -1), 0],
        ];
    const rows = [[...times(right, zoom / aspect), 0], [...times(above, zoom), 0], ...depthRows];
    return {
      clip: [0, 1, 2, 3].flatMap((column) => rows.map((row) => row[column])),
      eye: plus(this.#eye(), frame.origin, -1),
      forward: times(back, -1),
      depth: [near, far, this.orthographic ? 0 : 1 / Math.log2(far / near)],
    };
  }

  #eye() {
    return plus(this.target, this.back, this.distance);
  }

  /** How much of the world the picture's height covers, at the target. */
  #span() {
    return 2 * this.half * this.widening * (this.orthographic ? 1 : this.distance);
  }

  /** From the target to a place in the picture, at the same depth. @param {number[]} toward */
  #aside([across, down]) {
    const [right, above] = this.#axes();
    return times(plus(times(right, across), above, -down), this.#span());
  }

  /** Zoom as far as the limits allow, and return by how much. @param {number} wanted */
  #scale(wanted) {
    const first = this.firstSpan / this.#span();
    const factor = clamp(wanted, 1e-5 * first, 1e3 * first);
    if (this.orthographic) this.half *= factor;
    else this.distance *= factor;
    return factor;
  }

  #axes() {
    const { up, back } = this;
    const alongUp = Math.hypot(...cross(up, back)) < 1e-9;
    const sideways = Math.abs(back[0]) < 0.9 ? [1, 0, 0] : [0, 0, 1];
    const right = normalized(alongUp ? cross(back, cross(sideways, back)) : cross(up, back));
    return [right, cross(back, right), back];
  }
}
