// Executes packets on a WebGL2 context. It decides nothing.

import { DeviceError, demand } from "./api.js";
import { Passes } from "./passes.js";
import { readPacket } from "./reader.js";
import { Resources } from "./resources.js";
import { Timer } from "./timer.js";

const SOFTWARE = /llvmpipe|softpipe|swiftshader|software|basic render/i;
const CREATING_COMMANDS = new Set(["arena", "texture", "target", "program"]);

/** @param {WebGL2RenderingContext} gl @returns {import("./resources.js").Capabilities} */
export function capabilitiesOf(gl) {
  const samples = [gl.SRGB8_ALPHA8, gl.DEPTH_COMPONENT24].map(
    (format) => gl.getInternalformatParameter(gl.RENDERBUFFER, format, gl.SAMPLES)?.[0] ?? 1,
  );
  const sizes = [gl.MAX_TEXTURE_SIZE, gl.MAX_RENDERBUFFER_SIZE].map((name) =>
    gl.getParameter(name),
  );
  return { maxSize: Math.min(...sizes), maxSamples: Math.min(...samples) };
}

/**
 * Whether a command makes, fills or deletes the resource named by its first field.
 * @param {string} name
 */
export function isResourceCommand(name) {
  return name in Resources.prototype;
}

/** @param {WebGL2RenderingContext} gl */
export function isSoftware(gl) {
  const info = gl.getExtension("WEBGL_debug_renderer_info");
  return SOFTWARE.test(gl.getParameter(info ? info.UNMASKED_RENDERER_WEBGL : gl.RENDERER));
}

/** A new host holds nothing, and takes only packets of its `epoch`. */
export class Host {
  #gl;
  #passes;
  #timer;

  /** @param {WebGL2RenderingContext} gl @param {number} epoch */
  constructor(gl, epoch) {
    this.#gl = gl;
    this.epoch = epoch;
    this.resources = new Resources(gl, capabilitiesOf(gl));
    const software = isSoftware(gl);
    this.#passes = new Passes(gl, this.resources, software);
    // Software timers are meaningless.
    const timing = software ? null : gl.getExtension("EXT_disjoint_timer_query_webgl2");
    this.#timer = timing ? new Timer(gl, timing) : null;
  }

  /** @param {Uint8Array} packet */
  execute(packet) {
    this.run(readPacket(packet));
  }

  /** @param {import("./reader.js").Packet} packet */
  run({ epoch, endsFrame, commands }) {
    demand(epoch === this.epoch, "resources of a context that is gone");
    this.#passes.forgetBindings();
    let drawing = false;
    let created = false;
    for (const { name, fields } of commands) {
      const isResource = isResourceCommand(name);
      demand(!(drawing && isResource), "a resource in the middle of its passes");
      if (!drawing && !isResource) this.#timer?.start();
      drawing = !isResource;
      created ||= isResource && CREATING_COMMANDS.has(name);
      /** @type {any} */ (isResource ? this.resources : this.#passes)[name](...fields);
    }
    if (endsFrame) this.#timer?.stop();
    // Asking waits for the browser's GPU process, which a steady frame must not do.
    if (created) this.#raiseDriverError();
  }

  takeReports() {
    return this.resources.reports.splice(0);
  }

  gpuMilliseconds() {
    this.#timer?.collect();
    return this.#timer?.milliseconds ?? null;
  }

  /** Free every WebGL object. The host cannot be used afterwards. */
  delete() {
    this.#passes.delete();
    this.#timer?.delete();
    for (const resource of this.resources.held.values()) resource.delete();
    this.resources.held.clear();
  }

  #raiseDriverError() {
    const gl = this.#gl;
    const error = gl.getError();
    if (error === gl.NO_ERROR || error === gl.CONTEXT_LOST_WEBGL) return;
    throw new DeviceError(
      error === gl.OUT_OF_MEMORY
        ? "The GPU is out of memory. Draw less, or lower Limits(resident_bytes=...)."
        : `The browser reported WebGL error 0x${error.toString(16)}. Its console says more.`,
    );
  }
}
