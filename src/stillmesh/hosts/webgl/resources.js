// The commands that make, fill and delete resources.

import { DeviceError, demand } from "./api.js";
import { Arena, Block } from "./buffers.js";
import { Program } from "./programs.js";
import { Target } from "./targets.js";
import { Sampler, Texture } from "./textures.js";

/**
 * @typedef {{maxSize: number, maxSamples: number}} Capabilities
 * @typedef {{group: number, error: string | null}} ShaderReport
 */

/** One method for each resource command of the layout. */
export class Resources {
  /** @type {Map<number, {delete(): void}>} */
  held = new Map();
  /** @type {Set<number>} */
  failedGroups = new Set();
  /** @type {ShaderReport[]} */
  reports = [];
  #gl;
  #capabilities;

  /** @param {WebGL2RenderingContext} gl @param {Capabilities} capabilities */
  constructor(gl, capabilities) {
    this.#gl = gl;
    this.#capabilities = capabilities;
  }

  /** @template T @param {number} id @param {new (...args: any[]) => T} kind @returns {T} */
  get(id, kind) {
    const resource = this.held.get(id);
    demand(resource instanceof kind, "a resource that this host does not hold");
    return resource;
  }

  /**
   * @param {number} id @param {number} format @param {number} vertexBytes
   * @param {number} indexBytes
   */
  arena(id, format, vertexBytes, indexBytes) {
    if (!this.held.has(id)) this.#hold(id, new Arena(this.#gl, format));
    this.get(id, Arena).resize(vertexBytes, indexBytes);
  }

  /**
   * WebGL2 itself keeps indices from reading past the vertices.
   * @param {number} id @param {number} isIndex @param {number} offset @param {Uint8Array} data
   */
  arena_data(id, isIndex, offset, data) {
    this.get(id, Arena).write(isIndex, offset, data);
  }

  /**
   * @param {number} id @param {number} format
   * @param {number} width @param {number} height @param {number} mipmaps
   */
  texture(id, format, width, height, mipmaps) {
    this.#checkSize(width, height);
    this.#hold(id, new Texture(this.#gl, format, width, height, mipmaps));
  }

  /** @param {number} id @param {Uint8Array} rects @param {Uint8Array} data */
  texture_data(id, rects, data) {
    this.get(id, Texture).write(rects, data);
  }

  /** @param {number} id @param {number[]} settings */
  sampler(id, ...settings) {
    this.#hold(id, new Sampler(this.#gl, settings));
  }

  /** @param {number} id @param {Uint8Array} data */
  block(id, data) {
    (this.held.has(id) ? this.get(id, Block) : this.#hold(id, new Block(this.#gl))).write(data);
  }

  /**
   * @param {number} id @param {number} group @param {Uint8Array} vertex
   * @param {Uint8Array} fragment
   */
  program(id, group, vertex, fragment) {
    const program = this.#hold(id, new Program(this.#gl, group));
    program.build(vertex, fragment);
    if (program.error !== null) {
      this.failedGroups.add(group);
      if (!group) throw new DeviceError(`The browser refused a built-in shader:\n${program.error}`);
    }
    if (group) this.reports.push({ group, error: program.error });
  }

  /**
   * @param {number} id @param {number} kind
   * @param {number} width @param {number} height @param {number} samples
   */
  target(id, kind, width, height, samples) {
    this.#checkSize(width, height);
    demand(samples <= this.#capabilities.maxSamples, "too many samples");
    this.#hold(id, new Target(this.#gl, kind, width, height, samples)).allocate();
  }

  /** @param {number} id */
  delete(id) {
    const resource = this.held.get(id);
    demand(resource, "a resource that this host does not hold");
    this.held.delete(id);
    resource.delete();
    if (resource instanceof Program && this.failedGroups.has(resource.group)) {
      const others = [...this.held.values()];
      if (!others.some((other) => other instanceof Program && other.group === resource.group)) {
        this.failedGroups.delete(resource.group);
      }
    }
  }

  /** @template {{delete(): void}} T @param {number} id @param {T} resource */
  #hold(id, resource) {
    if (this.held.has(id)) this.delete(id);
    this.held.set(id, resource);
    return resource;
  }

  /** @param {number} width @param {number} height */
  #checkSize(width, height) {
    const fits = width > 0 && height > 0 && Math.max(width, height) <= this.#capabilities.maxSize;
    demand(fits, "an image of an impossible size");
  }
}
