// The commands that draw.

import { asWords, choose, demand, glEnum } from "./api.js";
import { Arena, Block } from "./buffers.js";
import {
  BLEND_FACTORS,
  BLOCK_BINDINGS,
  CLEAR_COLOR,
  CLEAR_DEPTH,
  TEXTURE_UNITS,
  TOPOLOGIES,
} from "./layout.js";
import { Program } from "./programs.js";
import { Target } from "./targets.js";
import { Sampler, Texture } from "./textures.js";

/** One method for each drawing command of the layout. */
export class Passes {
  #gl;
  #resources;
  #noVertices;
  #multiDraw;
  #state = [-1, -1, -1, -1, -1];
  #begun = false;
  /** @type {Program | null} */
  #program = null;
  /** @type {Arena | null} */
  #arena = null;

  /**
   * @param {WebGL2RenderingContext} gl @param {import("./resources.js").Resources} resources
   * @param {boolean} software
   */
  constructor(gl, resources, software) {
    this.#gl = gl;
    this.#resources = resources;
    this.#noVertices = gl.createVertexArray();
    this.#multiDraw = gl.getExtension("WEBGL_multi_draw");
    // Metal and Direct3D must emulate taking flat values from the last corner. Only what is planned
    // for a software driver depends on that: elsewhere they are the same at every corner.
    const provoking = software ? null : gl.getExtension("WEBGL_provoking_vertex");
    provoking?.provokingVertexWEBGL(provoking.FIRST_VERTEX_CONVENTION_WEBGL);
    gl.enable(gl.SCISSOR_TEST);
    gl.disable(gl.DITHER);
    gl.disable(gl.POLYGON_OFFSET_FILL);
    this.color_writes(1);
    gl.depthFunc(gl.LEQUAL);
    gl.pixelStorei(gl.UNPACK_ALIGNMENT, 1);
  }

  /** Making resources binds other objects, so nothing is assumed after it. */
  forgetBindings() {
    this.#begun = false;
    this.#program = this.#arena = null;
  }

  delete() {
    this.#gl.useProgram(null);
    this.#gl.deleteVertexArray(this.#noVertices);
  }

  /**
   * @param {number} target @param {number} x @param {number} y @param {number} width
   * @param {number} height @param {number} clear @param {number[]} color
   */
  begin(target, x, y, width, height, clear, ...color) {
    const gl = this.#gl;
    const surface = target ? this.#resources.get(target, Target) : null;
    demand(Math.max(width, height) < 2 ** 24, "an impossible viewport");
    gl.bindFramebuffer(gl.FRAMEBUFFER, surface && surface.framebuffer);
    gl.viewport(x, y, width, height);
    gl.scissor(x, y, width, height);
    this.#begun = true;
    if (surface && clear & CLEAR_COLOR) surface.clearColors(color);
    if (surface && clear & CLEAR_DEPTH) {
      const writes = this.#state[4];
      if (writes !== 1) gl.depthMask(true);
      gl.clear(gl.DEPTH_BUFFER_BIT);
      if (writes === 0) gl.depthMask(false);
    }
  }

  /** @param {number} x @param {number} y @param {number} width @param {number} height */
  viewport(x, y, width, height) {
    demand(Math.max(width, height) < 2 ** 24, "an impossible viewport");
    this.#gl.viewport(x, y, width, height);
  }

  /** @param {number[]} choices */
  use(...choices) {
    const resources = this.#resources;
    const programs = choices.filter(Boolean).map((choice) => resources.get(choice, Program));
    const working = programs.find((program) => !resources.failedGroups.has(program.group));
    demand(working, "a program that did not compile");
    this.#program = working;
    this.#gl.useProgram(working.program);
  }

  /**
   * @param {number} blend @param {number} cull @param {number} clockwise
   * @param {number} depthTest @param {number} depthWrite
   */
  state(blend, cull, clockwise, depthTest, depthWrite) {
    const gl = this.#gl;
    const factors = choose(BLEND_FACTORS, blend, "blend");
    const old = this.#state;
    this.#state = [blend, cull, clockwise, depthTest, Number(depthWrite > 0)];
    if (blend !== old[0]) {
      this.#turn(gl.BLEND, blend);
      const [source, destination, sourceAlpha, destinationAlpha] = factors.map((f) =>
        glEnum(gl, f),
      );
      gl.blendFuncSeparate(source, destination, sourceAlpha, destinationAlpha);
    }
    if (cull !== old[1]) this.#turn(gl.CULL_FACE, cull);
    if (clockwise !== old[2]) gl.frontFace(clockwise ? gl.CW : gl.CCW);
    if (depthTest !== old[3]) this.#turn(gl.DEPTH_TEST, depthTest);
    if (depthWrite !== old[4]) gl.depthMask(Boolean(depthWrite));
  }

  /** @param {number} binding @param {number} id */
  bind_block(binding, id) {
    choose(BLOCK_BINDINGS, binding, "block binding");
    this.#gl.bindBufferBase(
      this.#gl.UNIFORM_BUFFER,
      binding,
      this.#resources.get(id, Block).buffer,
    );
  }

  /** @param {number} unit @param {number} id @param {number} sampler */
  bind_texture(unit, id, sampler) {
    const gl = this.#gl;
    const resources = this.#resources;
    choose(TEXTURE_UNITS, unit, "texture unit");
    const held = resources.held.get(id);
    const source = held instanceof Target ? held : resources.get(id, Texture);
    gl.activeTexture(gl.TEXTURE0 + unit);
    gl.bindTexture(gl.TEXTURE_2D, source.texture);
    gl.bindSampler(unit, sampler ? resources.get(sampler, Sampler).sampler : null);
  }

  /** @param {number[]} values */
  values(...values) {
    this.#gl.uniform4iv(this.#ready().drawValues, values);
  }

  /**
   * @param {number} arena @param {number} topology
   * @param {number} first @param {number} count @param {number} instances
   */
  draw(arena, topology, first, count, instances) {
    const mode = this.#bind(arena, topology, first + count);
    demand(instances < 2 ** 31, "too many instances");
    this.#gl.drawElementsInstanced(mode, count, this.#gl.UNSIGNED_INT, 4 * first, instances);
  }

  /** @param {number} arena @param {number} topology @param {Uint8Array} ranges */
  multi_draw(arena, topology, ranges) {
    const gl = this.#gl;
    demand(ranges.length && ranges.length % 8 === 0, "part of a range");
    const words = asWords(ranges);
    const runs = words.length / 2;
    const counts = new Int32Array(words.buffer, words.byteOffset, runs);
    const starts = new Int32Array(runs);
    let end = 0;
    for (let run = 0; run < runs; run++) {
      starts[run] = 4 * words[runs + run];
      end = Math.max(end, words[runs + run] + words[run]);
    }
    const mode = this.#bind(arena, topology, end);
    if (this.#multiDraw) {
      this.#multiDraw.multiDrawElementsWEBGL(mode, counts, 0, gl.UNSIGNED_INT, starts, 0, runs);
    } else {
      counts.forEach((count, run) => gl.drawElements(mode, count, gl.UNSIGNED_INT, starts[run]));
    }
  }

  /** @param {number} arena @param {number} instances @param {Uint8Array} ranges */
  draw_points(arena, instances, ranges) {
    const gl = this.#gl;
    demand(ranges.length && ranges.length % 8 === 0, "part of a range");
    demand(instances < 2 ** 31, "too many instances");
    const words = asWords(ranges);
    const runs = words.length / 2;
    const mode = this.#bind(arena, TOPOLOGIES.indexOf("POINTS"), 0);
    const { stride, sizes } = this.#resources.get(arena, Arena);
    for (let run = 0; run < runs; run++) {
      demand((words[runs + run] + words[run]) * stride <= sizes[0], "vertices past their buffer");
    }
    const both = new Int32Array(words.buffer, words.byteOffset, words.length);
    if (this.#multiDraw && instances === 1) {
      this.#multiDraw.multiDrawArraysWEBGL(mode, both, runs, both, 0, runs);
      return;
    }
    for (let run = 0; run < runs; run++) {
      gl.drawArraysInstanced(mode, both[runs + run], both[run], instances);
    }
  }

  /** @param {number} pixels */
  depth_bias(pixels) {
    this.#turn(this.#gl.POLYGON_OFFSET_FILL, pixels);
    this.#gl.polygonOffset(pixels, 2 * pixels);
  }

  /** @param {number} on */
  color_writes(on) {
    const writes = Boolean(on);
    this.#gl.colorMask(writes, writes, writes, writes);
  }

  fill() {
    this.#ready();
    this.#arena = null;
    this.#gl.bindVertexArray(this.#noVertices);
    this.#gl.drawArrays(this.#gl.TRIANGLES, 0, 3);
  }

  flush() {
    this.#gl.flush();
  }

  /** @param {number} count */
  clip_distances(count) {
    demand(count === 0, "clip distances, which only native hosts have");
  }

  /** @param {number} target */
  resolve(target) {
    this.#resources.get(target, Target).resolve();
    this.#begun = false;
  }

  /** @param {number} capability @param {number} on */
  #turn(capability, on) {
    if (on) this.#gl.enable(capability);
    else this.#gl.disable(capability);
  }

  #ready() {
    demand(this.#begun && this.#program, "a draw without a pass or a program");
    return this.#program;
  }

  /** @param {number} arena @param {number} topology @param {number} end */
  #bind(arena, topology, end) {
    this.#ready();
    const source = this.#resources.get(arena, Arena);
    demand(4 * end <= source.sizes[1], "indices past their buffer");
    if (source !== this.#arena) {
      this.#arena = source;
      this.#gl.bindVertexArray(source.array);
    }
    return glEnum(this.#gl, choose(TOPOLOGIES, topology, "topology"));
  }
}
