// The page of a recording.

import { TransportBar } from "./transport.js";
import { FitButton } from "../fit_button.js";
import { InputWatcher } from "../input.js";
import { Remembered } from "../memory.js";
import { Replayer, storedFrames } from "./replay.js";
import { Orbit, joinBoxes, patchCamera } from "./orbit.js";
import { Surface } from "../surface.js";

const DEPTH_STEPS = 12;

class Player {
  /** @type {import("./replay.js").StoredFrame[]} */
  #frames = [];
  #isLoaded = false;
  /** @type {Replayer | null} */
  #replayer = null;
  /** @type {Orbit | null} */
  #orbit = null;
  #hasMoved = false;
  /** @type {Remembered | null} where the user has put the camera */
  #place = null;
  /** @type {number[] | null} the box around all that may be orbited, in any frame */
  #content = null;
  #pointer = [0, 0];
  #fitButton;
  /** @type {number | null} the frame on the canvas, unless it needs drawing again */
  #drawn = null;
  #isScheduled = false;
  #box = document.body.appendChild(document.createElement("div"));
  #transport = new TransportBar(() => this.#schedule());
  #surface;

  constructor() {
    this.#box.style.cssText = "position:absolute;inset:0;margin:auto";
    this.#surface = new Surface(this.#box, {
      found: (gl) => {
        this.#replayer = new Replayer(gl, this.#frames);
        this.#redraw();
      },
      lost: () => (this.#replayer = null),
      resized: () => this.#redraw(),
    });
    new InputWatcher(this.#surface.stage, (type, fields) => this.#act(type, fields), false);
    this.#fitButton = new FitButton(this.#surface, () => this.#act("fit", {}));
    this.#surface.stage.focus();
    this.#surface.open();
  }

  async load() {
    const elements = document.querySelectorAll('script[type="text/plain"]');
    try {
      for await (const frame of storedFrames(elements)) {
        this.#frames.push(frame);
        this.#transport.add(frame.note);
        this.#takeIn(frame.note.orbit);
        if (this.#frames.length === 2) this.#redraw(); // the bar has appeared
        this.#schedule();
      }
      if (!this.#frames.length) throw new Error("It has no frames.");
    } catch {
      const kept = this.#frames.length;
      this.#surface.say("alert", `This file is cut short or damaged after ${kept} frames.`);
    }
    this.#isLoaded = true;
  }

  /** Until the user moves it, the camera backs off to frame each new frame too. @param {any} orbit */
  #takeIn(orbit) {
    if (!orbit) return;
    const before = String(this.#content);
    const all = orbit.subject ?? joinBoxes(this.#content ?? orbit.content, orbit.content);
    this.#content = all;
    if (!this.#orbit || (orbit.isFraming && !this.#hasMoved && before !== String(all))) {
      const start = this.#frames.find(({ note }) => note.orbit)?.note.orbit;
      this.#orbit = new Orbit(start, all);
      this.#place ??= new Remembered(`camera ${location.pathname} ${JSON.stringify(start)}`);
      Object.assign(this.#orbit, this.#place.value);
      this.#redraw();
    }
  }

  /** @param {string} type @param {Record<string, any>} fields */
  #act(type, fields) {
    const { clientWidth: width, clientHeight: height } = this.#box;
    const orbit = this.#orbit;
    if (type === "move") this.#pointer = [fields.x, fields.y];
    if (!orbit || !this.#content || !this.#frames[this.#transport.index].note.orbit) return;
    const toward = [(this.#pointer[0] - width / 2) / height, this.#pointer[1] / height - 0.5];
    const focuses = type === "click" && fields.double;
    const depth = focuses ? this.#depthUnderPointer(orbit) : null;
    if (type === "turn" || type === "pan") orbit[type](fields.dx, fields.dy, height);
    else if (type === "zoom") orbit.zoom(fields.notches, toward);
    else if (depth !== null) orbit.focus(toward, depth);
    else if (type === "fit" || focuses) orbit.fit(this.#content, width / height);
    else return;
    this.#hasMoved = true;
    this.#place?.set(orbit.place);
    this.#fitButton.notice(type, fields);
    this.#redraw();
  }

  /**
   * WebGL cannot read depth, and the page keeps no geometry to cast a ray at. So this searches for
   * the near plane that first changes the pixel, and returns null if none does.
   * @param {Orbit} orbit
   */
  #depthUnderPointer(orbit) {
    const { gl, canvas } = this.#surface;
    const { index } = this.#transport;
    if (!gl) return null;
    const x = Math.floor((this.#pointer[0] / this.#box.clientWidth) * canvas.width);
    const y = Math.floor((1 - this.#pointer[1] / this.#box.clientHeight) * canvas.height);
    let [before, behind] = orbit.planes(this.#frames[index].note.orbit);
    const far = behind + 0.01 * (behind - before);
    const pixelFrom = (/** @type {number} */ near) => {
      const pixel = new Uint8Array(4);
      this.#draw(index, [near, far]);
      gl.bindFramebuffer(gl.READ_FRAMEBUFFER, null);
      gl.readPixels(x, y, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel);
      return pixel;
    };
    const whole = pixelFrom(before);
    const isWhole = (/** @type {number} */ near) =>
      pixelFrom(near).every((level, at) => Math.abs(level - whole[at]) <= 1);
    if (isWhole(behind)) return null;
    for (let step = 0; step < DEPTH_STEPS; step++) {
      const middle = orbit.orthographic ? (before + behind) / 2 : Math.sqrt(before * behind);
      if (isWhole(middle)) before = middle;
      else behind = middle;
    }
    return before;
  }

  #redraw() {
    this.#drawn = null;
    this.#schedule();
  }

  #schedule() {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    requestAnimationFrame(() => {
      this.#isScheduled = false;
      this.#transport.advance(this.#isLoaded);
      try {
        if (this.#drawn !== this.#transport.index) this.#draw(this.#transport.index);
      } catch (error) {
        this.#replayer = null;
        if (!this.#surface.gl?.isContextLost()) this.#surface.say("alert", String(error));
      }
      if (this.#transport.playing) this.#schedule();
    });
  }

  /** @param {number} index @param {number[]} [planes] near and far, if not the content's */
  #draw(index, planes) {
    const surface = this.#surface;
    const frame = this.#frames[index];
    if (!frame || !this.#replayer || !surface.size) return;
    const { note } = frame;
    if (this.#layOut(note)) return;
    const size = note.resizable ? this.#replayer.fit(surface.size.pixels) : note.size;
    const camera = frame.camera && new Float32Array(frame.camera.slice().buffer);
    if (camera && note.resizable) {
      patchCamera(camera, { viewport: [...size, size[1] / surface.size.logical[1]] });
    }
    if (camera && note.orbit && this.#orbit) {
      const { lens } = note.orbit;
      const aspect = note.resizable ? size[0] / size[1] : lens[1] / lens[0];
      patchCamera(camera, this.#orbit.members(note.orbit, aspect, planes));
    }
    this.#fitButton.show(Boolean(note.orbit));
    surface.resizeCanvas(size);
    const failure = this.#replayer.show(index, size, camera).find(({ error }) => error);
    if (failure) surface.say("alert", `A shader did not compile.\n${failure.error}`);
    if (surface.gl?.isContextLost()) return;
    surface.publish({ ...note.counters, frame: index + 1 });
    this.#drawn = index;
  }

  /**
   * The picture fills the page if it may take any shape, and otherwise as much as its own allows.
   * True if that changed its size, which the surface will report. @param {any} note
   */
  #layOut({ size, resizable, orbit, background }) {
    const { style, offsetWidth, offsetHeight } = this.#box;
    const aspect = size[0] / size[1];
    const fills = resizable && orbit;
    style.maxWidth = fills ? "" : `${100 * aspect}vh`;
    style.maxHeight = fills ? "" : `${100 / aspect}vw`;
    const below = innerHeight - this.#box.getBoundingClientRect().bottom;
    this.#surface.side.style.paddingBottom = `${Math.max(0, this.#transport.height - below)}px`;
    const [red, green, blue] = background.map((/** @type {number} */ value) => 255 * value);
    document.body.style.background =
      background[3] === 1 ? `rgb(${red},${green},${blue})` : "#1e222b";
    return offsetWidth !== this.#box.offsetWidth || offsetHeight !== this.#box.offsetHeight;
  }
}

new Player().load();
