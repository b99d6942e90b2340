// The page's end of screens/viewer.py. It knows nothing of what carries their messages.

import { Host, capabilitiesOf, isSoftware } from "../../hosts/webgl/host.js";
import { VERSION } from "../../hosts/webgl/layout.js";
import { InputWatcher } from "./input.js";
import { Surface } from "./surface.js";
import { PacketDecoder, splitMessage } from "./wire.js";

const LONGEST_REPORT = 4000; // characters, which keeps a message within the program's limit

export class Viewer {
  #send;
  #input;
  #connected = false;
  /** Counts the times that this viewer has started from nothing. Older messages are dropped. */
  #start = 0;
  /** @type {Host | null} */
  #host = null;
  #decoder = new PacketDecoder();
  #work = Promise.resolve();
  /** @type {{serial: number, fence: WebGLSync | null}[]} frames that the GPU may still be drawing */
  #drawing = [];
  #watching = false;

  /**
   * Call `surface.open()` and `connect()`, in either order, then `receive` with each message.
   * @param {HTMLElement} parent positioned, and filled by the canvas
   * @param {(message: string) => void} send
   * @param {boolean} embedded whether it shares its page with other things
   */
  constructor(parent, send, embedded = false) {
    this.#send = send;
    this.surface = new Surface(parent, {
      found: () => this.#greet(),
      lost: () => this.#lose(),
      resized: () => this.#tellSize(),
    });
    const { stage } = this.surface;
    this.#input = new InputWatcher(stage, (type, fields) => this.#tell(type, fields), embedded);
    if (!embedded) stage.focus();
  }

  connect() {
    this.#connected = true;
    this.#tellSize();
    this.#greet();
  }

  /** The picture stays. @param {string} reason */
  disconnect(reason) {
    this.#connected = false;
    this.#input.lockPointer(false);
    this.#work = this.#work.then(() => this.surface.say("status", reason));
  }

  /** Resolves once the message has been acted on. @param {Uint8Array} message */
  receive(message) {
    this.#work = this.#work.then(() => this.#handle(message)).catch((error) => this.#fail(error));
    return this.#work;
  }

  /** @param {string} type @param {Record<string, any>} fields */
  #tell(type, fields = {}) {
    if (this.#connected) this.#send(JSON.stringify({ type, ...fields }));
  }

  #tellSize() {
    const size = this.surface.size;
    if (size) this.#tell("size", { width: size.pixels[0], height: size.pixels[1], scale: size.scale });
  }

  #greet() {
    const gl = this.surface.gl;
    if (!gl || !this.#connected) return;
    this.#forget();
    const { maxSize, maxSamples } = capabilitiesOf(gl);
    this.surface.say("status", "Waiting for the program to show a frame…");
    if (isSoftware(gl)) this.#tell("software");
    const start = this.#start;
    this.#tell("hello", { version: VERSION, start, max_size: maxSize, max_samples: maxSamples });
  }

  #lose() {
    this.#forget();
    this.#tell("lost");
  }

  #forget() {
    this.#start++;
    this.#host?.delete();
    this.#host = null;
    for (const { fence } of this.#drawing.splice(0)) this.surface.gl?.deleteSync(fence);
  }

  /** @param {unknown} error */
  #fail(error) {
    // A context that is going makes anything fail, and its loss is about to be announced.
    if (this.surface.gl?.isContextLost() ?? true) return;
    const message = (error instanceof Error ? error.message : String(error)).slice(0, LONGEST_REPORT);
    this.#forget();
    this.surface.say("status", "");
    this.surface.say("alert", `${message}\nReload the page to try again.`);
    this.#tell("failed", { message });
  }

  /** @param {Uint8Array} message */
  async #handle(message) {
    const { note, body } = splitMessage(message);
    const { surface } = this;
    if (note.start !== this.#start || !surface.gl) return;
    if (body.length) {
      if (note.epoch !== this.#host?.epoch) {
        this.#host?.delete();
        this.#host = new Host(surface.gl, note.epoch);
        this.#decoder = new PacketDecoder();
      }
      const packet = await this.#decoder.decode(note, body);
      if (note.start !== this.#start) return;
      if (note.size) surface.resizeCanvas(note.size);
      this.#host?.execute(packet);
      if (surface.gl.isContextLost()) return;
    }
    surface.say("status", note.progress ? progressText(note.progress) : "");
    if (note.counters) surface.publish(note.counters);
    if ("legend" in note) surface.say("note", note.legend);
    if ("errors" in note) surface.say("alert", note.errors);
    if ("lock" in note) this.#input.lockPointer(note.lock);
    if (note.serial) this.#finish(surface.gl, note.serial);
  }

  /** @param {WebGL2RenderingContext} gl @param {number} serial */
  #finish(gl, serial) {
    const reports = this.#host?.takeReports() ?? [];
    // A group's programs fail together, so it must never be heard of as working first.
    reports.sort((a, b) => Number(a.error !== null) - Number(b.error !== null));
    for (const [group, error] of new Map(reports.map(({ group, error }) => [group, error]))) {
      const epoch = this.#host?.epoch;
      this.#tell("report", { epoch, group, error: error?.slice(0, LONGEST_REPORT) ?? "" });
    }
    this.#drawing.push({ serial, fence: gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0) });
    gl.flush();
    this.#watch();
  }

  /** One answer for each refresh, once the GPU is done: that holds frames to the viewer's pace. */
  #watch() {
    if (this.#watching || !this.#drawing.length) return;
    this.#watching = true;
    requestAnimationFrame(() => {
      this.#watching = false;
      const gl = this.surface.gl;
      const oldest = this.#drawing[0];
      if (!gl || !oldest?.fence) return;
      if (gl.getSyncParameter(oldest.fence, gl.SYNC_STATUS) === gl.SIGNALED) {
        gl.deleteSync(oldest.fence);
        this.#drawing.shift();
        this.#tell("done", { serial: oldest.serial, gpu_ms: this.#host?.gpuMilliseconds() ?? -1 });
      }
      this.#watch();
    });
  }
}

/** @param {number[]} bytes received, and expected in all */
function progressText(bytes) {
  const [received, total] = bytes.map((count) => Math.round(count / 1e6));
  return total > received ? `Loading: ${received} of ${total} MB` : `Loading: ${received} MB`;
}
