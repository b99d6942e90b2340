// The page of a recording.

import { Controls } from "./controls.js";
import { InputWatcher } from "./input.js";
import { Projector, storedFrames } from "./reel.js";
import { Orbit, patchCamera } from "./steering.js";
import { Surface } from "./surface.js";

class Player {
  /** @type {import("./reel.js").StoredFrame[]} */
  #frames = [];
  #isLoaded = false;
  /** @type {Projector | null} */
  #projector = null;
  /** @type {Orbit | null} */
  #orbit = null;
  /** @type {number | null} the frame on the canvas, unless it needs drawing again */
  #drawn = null;
  #isScheduled = false;
  #box = document.body.appendChild(document.createElement("div"));
  #controls = new Controls(() => this.#schedule());
  #surface;

  constructor() {
    this.#box.style.cssText = "position:absolute;inset:0;margin:auto";
    this.#surface = new Surface(this.#box, {
      found: (gl) => {
        this.#projector = new Projector(gl, this.#frames);
        this.#redraw();
      },
      lost: () => (this.#projector = null),
      resized: () => this.#redraw(),
    });
    new InputWatcher(this.#surface.stage, (type, fields) => this.#act(type, fields), false);
    this.#surface.stage.focus();
    this.#surface.open();
  }

  async load() {
    const elements = document.querySelectorAll('script[type="text/plain"]');
    try {
      for await (const frame of storedFrames(elements)) {
        this.#controls.setLength(this.#frames.push(frame), frame.note.fps);
        this.#schedule();
      }
      if (!this.#frames.length) throw new Error("It has no frames.");
    } catch {
      const kept = this.#frames.length;
      this.#surface.say("alert", `This file is cut short or damaged after ${kept} frames.`);
    }
    this.#isLoaded = true;
  }

  /** @param {string} type @param {Record<string, any>} fields */
  #act(type, { name, down, dx, dy, notches }) {
    const controls = this.#controls;
    if (type === "key" && down) {
      if (name === "space") controls.play(!controls.playing);
      if (name === "left") controls.seek(controls.index - 1);
      if (name === "right") controls.seek(controls.index + 1);
    }
    if (!this.#orbit || !this.#frames[controls.index].note.steering) return;
    if (type === "turn" || type === "pan") this.#orbit[type](dx, dy, this.#box.clientHeight);
    else if (type === "zoom") this.#orbit.zoom(notches);
    else return;
    this.#redraw();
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
      this.#controls.advance(this.#isLoaded);
      try {
        if (this.#drawn !== this.#controls.index) this.#draw(this.#controls.index);
      } catch (error) {
        this.#projector = null;
        if (!this.#surface.gl?.isContextLost()) this.#surface.say("alert", String(error));
      }
      if (this.#controls.playing) this.#schedule();
    });
  }

  /** @param {number} index */
  #draw(index) {
    const surface = this.#surface;
    const frame = this.#frames[index];
    if (!frame || !this.#projector || !surface.size) return;
    const { note } = frame;
    if (this.#layOut(note)) return;
    const size = note.resizable ? this.#projector.fit(surface.size.pixels) : note.size;
    const camera = frame.camera && new Float32Array(frame.camera.slice().buffer);
    if (camera && note.resizable) {
      patchCamera(camera, { viewport: [...size, size[1] / surface.size.logical[1]] });
    }
    if (camera && note.steering) {
      const { lens } = note.steering;
      this.#orbit ??= new Orbit(note.steering);
      const aspect = note.resizable ? size[0] / size[1] : lens[1] / lens[0];
      patchCamera(camera, this.#orbit.members(note.steering, aspect));
    }
    surface.resizeCanvas(size);
    const failure = this.#projector.show(index, size, camera).find(({ error }) => error);
    if (failure) surface.say("alert", `A shader did not compile.\n${failure.error}`);
    if (surface.gl?.isContextLost()) return;
    surface.publish({ ...note.counters, frame: index + 1 });
    this.#drawn = index;
  }

  /**
   * The picture fills the page if it may take any shape, and otherwise as much as its own allows.
   * True if that changed its size, which the surface will report. @param {any} note
   */
  #layOut({ size, resizable, steering, background }) {
    const { style, offsetWidth, offsetHeight } = this.#box;
    const aspect = size[0] / size[1];
    const fills = resizable && steering;
    style.maxWidth = fills ? "" : `${100 * aspect}vh`;
    style.maxHeight = fills ? "" : `${100 / aspect}vw`;
    const [red, green, blue] = background.map((/** @type {number} */ value) => 255 * value);
    document.body.style.background =
      background[3] === 1 ? `rgb(${red},${green},${blue})` : "#1e222b";
    return offsetWidth !== this.#box.offsetWidth || offsetHeight !== this.#box.offsetHeight;
  }
}

new Player().load();
