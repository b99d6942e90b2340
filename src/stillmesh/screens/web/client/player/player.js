// The page of a recording.

import { TransportBar } from "./transport.js";
import { InputWatcher } from "../input.js";
import { Replayer, storedFrames } from "./replay.js";
import { Orbit, patchCamera } from "./orbit.js";
import { Surface } from "../surface.js";

class Player {
  /** @type {import("./replay.js").StoredFrame[]} */
  #frames = [];
  #isLoaded = false;
  /** @type {Replayer | null} */
  #replayer = null;
  /** @type {Orbit | null} */
  #orbit = null;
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
    this.#surface.stage.focus();
    this.#surface.open();
  }

  async load() {
    const elements = document.querySelectorAll('script[type="text/plain"]');
    try {
      for await (const frame of storedFrames(elements)) {
        this.#transport.setLength(this.#frames.push(frame), frame.note.fps);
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
    const transport = this.#transport;
    if (type === "key" && down) {
      if (name === "space") transport.play(!transport.playing);
      if (name === "left") transport.seek(transport.index - 1);
      if (name === "right") transport.seek(transport.index + 1);
    }
    if (!this.#orbit || !this.#frames[transport.index].note.orbit) return;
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

  /** @param {number} index */
  #draw(index) {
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
    if (camera && note.orbit) {
      const { lens } = note.orbit;
      this.#orbit ??= new Orbit(note.orbit);
      const aspect = note.resizable ? size[0] / size[1] : lens[1] / lens[0];
      patchCamera(camera, this.#orbit.members(note.orbit, aspect));
    }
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
    const [red, green, blue] = background.map((/** @type {number} */ value) => 255 * value);
    document.body.style.background =
      background[3] === 1 ? `rgb(${red},${green},${blue})` : "#1e222b";
    return offsetWidth !== this.#box.offsetWidth || offsetHeight !== this.#box.offsetHeight;
  }
}

new Player().load();
