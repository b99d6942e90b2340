// A recording's frames, and the means to show any of them on a host.

import { Host, capabilitiesOf, isResourceCommand } from "../../../../hosts/webgl/host.js";
import { MAIN_CAMERA_ID, TARGET_KINDS, TEXTURE_UNITS } from "../../../../hosts/webgl/layout.js";
import { Target } from "../../../../hosts/webgl/targets.js";
import { readPacket } from "../../../../hosts/webgl/reader.js";
import { PacketDecoder, splitMessage } from "../wire.js";

/**
 * @typedef {import("../../../../hosts/webgl/reader.js").Command} Command
 * @typedef {object} StoredFrame
 * @property {any} note what screens/recorders/html.py says of it
 * @property {number} epoch
 * @property {number} first the first frame of its epoch
 * @property {Command[]} resources all but the picture and the main camera, which the player makes
 * @property {Uint8Array | null} camera the main camera's block
 * @property {Uint8Array} packet the one with its passes
 */

/**
 * The frames in a page's elements, up to any that is cut short.
 * @param {Iterable<Element>} elements
 */
export async function* storedFrames(elements) {
  const decoder = new PacketDecoder();
  /** @type {StoredFrame | undefined} */
  let last;
  /** @type {Command[]} */
  let resources = [];
  let camera = null;
  let count = 0;
  for (const element of elements) {
    const text = atob(element.textContent ?? "");
    element.remove();
    const message = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) message[at] = text.charCodeAt(at);
    const { note, body } = splitMessage(message);
    const packet = await decoder.decode(note, body);
    const { epoch, endsFrame, commands } = readPacket(packet);
    for (const command of commands.filter(({ name }) => isResourceCommand(name))) {
      const [id, second] = command.fields;
      const isPicture = command.name === "target" && second === TARGET_KINDS.COLOR;
      if (command.name === "block" && id === MAIN_CAMERA_ID) camera = second;
      else if (!isPicture) resources.push(command);
    }
    if (!endsFrame) continue;
    /** @type {{note: any, first: number}} */
    const before = last?.epoch === epoch ? last : { note: {}, first: count };
    last = {
      note: { ...before.note, ...note },
      epoch,
      first: before.first,
      resources,
      camera,
      packet,
    };
    yield last;
    [resources, camera] = [[], null];
    count++;
  }
}

/** Draws stored frames in any order, by replaying the resource commands up to each. */
export class Replayer {
  #gl;
  #frames;
  #capabilities;
  /** @type {Host | null} */
  #host = null;
  #reached = -1;
  /** @type {Map<number, number>} from each resource to the last frame that changed it */
  #changed = new Map();
  #pictureShape = "";

  /** @param {WebGL2RenderingContext} gl @param {StoredFrame[]} frames */
  constructor(gl, frames) {
    this.#gl = gl;
    this.#frames = frames;
    this.#capabilities = capabilitiesOf(gl);
  }

  /** @param {number[]} pixels */
  fit(pixels) {
    const shrink = Math.min(1, this.#capabilities.maxSize / Math.max(...pixels));
    return pixels.map((side) => Math.max(1, Math.round(side * shrink)));
  }

  /**
   * Draw a frame, and return the reports of the shaders that had to be compiled.
   * @param {number} index @param {number[]} size the recorded one, unless the frame is resizable
   * @param {Float32Array | null} camera
   */
  show(index, size, camera) {
    const { note, epoch, packet } = this.#frames[index];
    const host = this.#reach(index);
    const [picture, samples] = note.picture;
    const shape = [
      picture,
      TARGET_KINDS.COLOR,
      ...size,
      Math.min(samples, this.#capabilities.maxSamples),
    ];
    /** @type {Command[]} */
    const commands = [];
    if (String(shape) !== this.#pictureShape) commands.push({ name: "target", fields: shape });
    this.#pictureShape = String(shape);
    if (camera)
      commands.push({ name: "block", fields: [MAIN_CAMERA_ID, new Uint8Array(camera.buffer)] });
    const recorded = readPacket(packet).commands;
    // Eye-dome lighting reads the clouds' depth by pixel, so that must be as large as the picture.
    const cloudDepth = recorded.find(
      ({ name, fields }) => name === "bind_texture" && TEXTURE_UNITS[fields[0]] === "cloud_depth",
    )?.fields[1];
    const depth = host.resources.held.get(cloudDepth);
    if (depth instanceof Target && String([depth.width, depth.height]) !== String(size))
      commands.push({ name: "target", fields: [cloudDepth, TARGET_KINDS.DEPTH, ...size, 1] });
    for (const command of recorded) {
      const { name, fields } = command;
      const coversPicture = name === "begin" && [0, picture, cloudDepth].includes(fields[0]);
      if (coversPicture && note.resizable) fields.splice(3, 2, ...size);
      if (!isResourceCommand(name)) commands.push(command);
    }
    host.run({ epoch, endsFrame: true, commands });
    return host.takeReports();
  }

  /**
   * Make the host hold what it held at that frame.
   * @param {number} index
   */
  #reach(index) {
    const { epoch, first } = this.#frames[index];
    if (this.#host?.epoch !== epoch) {
      this.#host?.delete();
      this.#host = new Host(this.#gl, epoch);
      this.#reached = first - 1;
      this.#changed.clear();
      this.#pictureShape = "";
    }
    const host = this.#host;
    /** @type {Command[]} */
    const commands = [];
    let from = this.#reached + 1;
    let stale = null;
    if (index < this.#reached) {
      // Going back rebuilds only what has changed since, so unchanged geometry stays where it is.
      stale = new Set([...this.#changed].filter(([, frame]) => frame > index).map(([id]) => id));
      for (const id of stale) {
        if (host.resources.held.has(id)) commands.push({ name: "delete", fields: [id] });
        this.#changed.delete(id);
      }
      from = first;
    }
    for (let frame = from; frame <= index; frame++) {
      for (const command of this.#frames[frame].resources) {
        if (stale && !stale.has(command.fields[0])) continue;
        commands.push(command);
        this.#changed.set(command.fields[0], frame);
      }
    }
    this.#reached = index;
    host.run({ epoch, endsFrame: false, commands });
    return host;
  }
}
