// The page's end of screens/web/viewer.py. It knows nothing of what carries their messages.

import { Host, capabilitiesOf, isResourceCommand, isSoftware } from "../../../hosts/webgl/host.js";
import { VERSION } from "../../../hosts/webgl/layout.js";
import { readPacket } from "../../../hosts/webgl/reader.js";
import { GizmoHandles } from "./controls/handles.js";
import { ControlPanel } from "./controls/panel.js";
import { FitButton } from "./fit_button.js";
import { InputWatcher } from "./input.js";
import { Remembered } from "./memory.js";
import { Surface } from "./surface.js";
import { PacketDecoder, splitMessage } from "./wire.js";

const LONGEST_REPORT = 4000; // characters, which keeps a message within the program's limit
// Only a notebook that cannot hear the answers sends this many frames without waiting.
const MOST_DRAWING = 3;
const PICTURE_COMMANDS = ["draw", "multi_draw", "draw_points", "fill", "resolve"];

/** @typedef {import("../../../hosts/webgl/reader.js").Packet} Packet */

/** Executes the program's packets on a canvas, and sends back input and acknowledgements. */
export class Viewer {
  #send;
  #input;
  #panel;
  #handles;
  #fitButton;
  /** Where the user has put the camera. It is the page's, so that it outlasts the connection. */
  #place;
  #ending = new AbortController();
  #connected = false;
  /** Counts the times that this viewer has started from nothing. Older messages are dropped. */
  #start = 0;
  /** @type {Host | null} */
  #host = null;
  #decoder = new PacketDecoder();
  #work = Promise.resolve();
  /**
   * @type {{serial: number, fence: WebGLSync | null}[]} frames that the GPU may still be drawing
   */
  #drawing = [];
  #watching = false;
  /** @type {{note: any, packet: Packet} | null} the newest frame, if the GPU had no room for it */
  #postponed = null;

  /**
   * Call `surface.open()` and `connect()`, in either order, then `receive` with each message.
   * @param {HTMLElement} parent positioned, and filled by the canvas
   * @param {(message: string) => void} send
   * @param {{name: string, embedded?: boolean}} options the name under which the tab remembers its
   *   camera, and whether it shares its page with other things
   */
  constructor(parent, send, { name, embedded = false }) {
    this.#send = send;
    this.surface = new Surface(parent, {
      found: () => this.#greet(),
      lost: () => this.#lose(),
      resized: () => this.#tellSize(),
    });
    const { stage } = this.surface;
    /** @type {import("./input.js").Report} */
    const report = (type, fields) => {
      this.#fitButton.notice(type, fields);
      this.#tell(type, fields);
    };
    this.#place = new Remembered(`camera ${name}`);
    this.#input = new InputWatcher(stage, report, embedded);
    this.#fitButton = new FitButton(this.surface, () => this.#tell("fit"));
    this.#panel = new ControlPanel(this.surface, report, this.#ending.signal);
    this.#handles = new GizmoHandles(stage, report);
    if (!embedded) stage.focus();
  }

  connect() {
    this.#connected = true;
    this.surface.sayBelow("");
    this.#panel.reset();
    if (this.#place.value) {
      const [position, target, height] = this.#place.value;
      this.#tell("restore", { position, target, height });
    }
    this.#tellSize();
    this.#greet();
  }

  /**
   * Stop sending, and show why. The last picture stays.
   * @param {string} reason
   */
  disconnect(reason) {
    this.#connected = false;
    this.#input.lockPointer(false);
    this.#enqueue(() => {
      this.#panel.disable();
      this.#handles.show([]);
      this.#fitButton.show(false);
      this.surface.say("status", "");
      this.surface.sayBelow(reason);
    });
  }

  remove() {
    this.#connected = false;
    this.#ending.abort();
    this.#input.stop();
    this.surface.remove();
  }

  /**
   * Resolves once the message has been acted on.
   * @param {Uint8Array} message
   */
  receive(message) {
    return this.#enqueue(() => this.#handle(message));
  }

  /** @param {() => void | Promise<void>} task */
  #enqueue(task) {
    return (this.#work = this.#work.then(task).catch((error) => this.#fail(error)));
  }

  /** @param {string} type @param {Record<string, any>} fields */
  #tell(type, fields = {}) {
    if (this.#connected) this.#send(JSON.stringify({ type, ...fields }));
  }

  #tellSize() {
    const size = this.surface.size;
    if (size)
      this.#tell("size", { width: size.pixels[0], height: size.pixels[1], scale: size.scale });
  }

  #greet() {
    const gl = this.surface.gl;
    if (!gl || gl.isContextLost() || !this.#connected) return;
    this.#forget();
    const { maxSize, maxSamples } = capabilitiesOf(gl);
    this.surface.say("status", "Waiting for the program to show a frame…");
    const driver = { max_size: maxSize, max_samples: maxSamples, software: isSoftware(gl) };
    this.#tell("hello", { version: VERSION, start: this.#start, ...driver });
  }

  #lose() {
    this.#forget();
    this.#tell("lost");
  }

  #forget() {
    this.#start++;
    this.#host?.delete();
    this.#host = this.#postponed = null;
    for (const { fence } of this.#drawing.splice(0)) this.surface.gl?.deleteSync(fence);
  }

  /** @param {unknown} error */
  #fail(error) {
    // A context that is going makes anything fail, and its loss is about to be announced.
    if (this.surface.gl?.isContextLost() ?? true) return;
    const message = (error instanceof Error ? error.message : String(error)).slice(
      0,
      LONGEST_REPORT,
    );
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
      this.#postponed = null;
      if (note.epoch !== this.#host?.epoch) {
        this.#host?.delete();
        this.#host = new Host(surface.gl, note.epoch);
        this.#decoder = new PacketDecoder();
      }
      const packet = readPacket(await this.#decoder.decode(note, body));
      if (note.start !== this.#start) return;
      this.#run(note, packet);
      if (surface.gl.isContextLost()) return;
      this.#reportShaders(packet);
    } else if (note.serial) {
      this.#answerOnceDrawn(note.serial);
    }
    if (body.length || note.serial) {
      surface.say("status", note.progress ? progressText(note.progress) : "");
    }
    if ("legend" in note) surface.say("note", note.legend);
    if ("errors" in note) surface.say("alert", note.errors);
    if ("lock" in note) this.#input.lockPointer(note.lock);
    if ("orbits" in note) this.#fitButton.show(note.orbits);
    if (note.place) this.#place.set(note.place);
    if (note.handles) this.#handles.show(note.handles);
    this.#panel.update(note);
  }

  /** @param {any} note @param {Packet} packet */
  #run(note, packet) {
    const isShown = packet.endsFrame && note.serial; // a prepared frame has no serial
    if (isShown && this.#drawing.length >= MOST_DRAWING) {
      const passes = packet.commands.filter(({ name }) => !isResourceCommand(name));
      this.#postponed = { note, packet: { ...packet, commands: passes } };
      this.#host?.run(withoutPicture(packet));
      return;
    }
    if (isShown) this.surface.resizeCanvas(note.size);
    this.#host?.run(packet);
    if (!isShown || this.surface.gl?.isContextLost()) return;
    this.#tell("shown", { serial: note.serial }); // so that a click is traced through this frame
    this.surface.publish(note.counters);
    this.#answerOnceDrawn(note.serial);
  }

  /**
   * Report each shader group once: as failed if any of its programs did.
   * @param {Packet} packet
   */
  #reportShaders({ epoch, endsFrame }) {
    if (!endsFrame || !this.#host) return;
    const reports = this.#host.takeReports();
    reports.sort((a, b) => Number(a.error !== null) - Number(b.error !== null));
    for (const [group, error] of new Map(reports.map(({ group, error }) => [group, error]))) {
      this.#tell("report", { epoch, group, error: error?.slice(0, LONGEST_REPORT) ?? "" });
    }
  }

  /** @param {number} serial */
  #answerOnceDrawn(serial) {
    const gl = this.surface.gl;
    if (!gl) return;
    this.#drawing.push({ serial, fence: gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0) });
    gl.flush();
    this.#watch();
  }

  #catchUp() {
    const postponed = this.#postponed;
    this.#postponed = null;
    if (postponed) this.#run(postponed.note, postponed.packet);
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
        this.#enqueue(() => this.#catchUp());
      }
      this.#watch();
    });
  }
}

/**
 * Later frames rely on a packet's uploads and shadow maps, but not on its picture.
 * @param {Packet} packet
 */
function withoutPicture(packet) {
  const picture = packet.commands.find(({ name }) => name === "resolve")?.fields[0];
  let skipping = false;
  const commands = packet.commands.filter(({ name, fields }) => {
    if (name === "begin") skipping = fields[0] === 0 || fields[0] === picture;
    return !(skipping && PICTURE_COMMANDS.includes(name));
  });
  return { ...packet, commands };
}

/** @param {number[]} bytes received, and expected in all */
function progressText(bytes) {
  const [received, total] = bytes.map((count) => Math.round(count / 1e6));
  return total > received ? `Loading: ${received} of ${total} MB` : `Loading: ${received} MB`;
}
