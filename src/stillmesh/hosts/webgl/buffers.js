// Vertex arenas and uniform blocks.

import { DeviceError, choose, demand, glEnum } from "./api.js";
import { ATTRIBUTES, VERTEX_OFFSETS, VERTEX_STRIDES } from "./layout.js";

const LARGEST_BLOCK = 16384; // what every driver must take
const SURE_VERTICES = 2 ** 24; // likewise

export class Arena {
  #mostVertices;

  /** @param {WebGL2RenderingContext} gl @param {number} format */
  constructor(gl, format) {
    this.gl = gl;
    this.stride = choose(VERTEX_STRIDES, format, "vertex format");
    this.offsets = VERTEX_OFFSETS[format];
    this.#mostVertices = Math.max(gl.getParameter(gl.MAX_ELEMENT_INDEX) + 1, SURE_VERTICES);
    this.array = gl.createVertexArray();
    /** @type {(WebGLBuffer | null)[]} vertices, indices */
    this.buffers = [null, null];
    this.sizes = [0, 0];
  }

  /** @param {number} vertexBytes @param {number} indexBytes */
  resize(vertexBytes, indexBytes) {
    const gl = this.gl;
    gl.bindVertexArray(this.array);
    [vertexBytes, indexBytes].forEach((size, which) => {
      const old = this.buffers[which];
      if (old && size === this.sizes[which]) return;
      // WebGL2 lets a buffer hold indices only if that is how it was first bound.
      const binding = which ? gl.ELEMENT_ARRAY_BUFFER : gl.ARRAY_BUFFER;
      this.buffers[which] = gl.createBuffer();
      gl.bindBuffer(binding, this.buffers[which]);
      gl.bufferData(binding, size, gl.DYNAMIC_DRAW);
      const kept = Math.min(size, this.sizes[which]);
      if (kept) {
        gl.bindBuffer(gl.COPY_READ_BUFFER, old);
        gl.copyBufferSubData(gl.COPY_READ_BUFFER, binding, 0, 0, kept);
      }
      gl.deleteBuffer(old);
      this.sizes[which] = size;
    });
    this.#describe();
  }

  /** @param {number} isIndex @param {number} offset @param {Uint8Array} data */
  write(isIndex, offset, data) {
    const gl = this.gl;
    if (!isIndex && this.sizes[1] && offset + data.length > this.#mostVertices * this.stride) {
      // The browser would leave out each draw of them, and say so only in its console.
      const most = this.#mostVertices.toLocaleString("en");
      throw new DeviceError(
        `This GPU holds at most ${most} vertices. Draw fewer, or lower Limits(resident_bytes=...).`,
      );
    }
    demand(offset + data.length <= choose(this.sizes, isIndex, "buffer"), "a write past a buffer");
    gl.bindBuffer(gl.COPY_WRITE_BUFFER, this.buffers[isIndex]);
    gl.bufferSubData(gl.COPY_WRITE_BUFFER, offset, data);
  }

  delete() {
    this.gl.deleteVertexArray(this.array);
    for (const buffer of this.buffers) this.gl.deleteBuffer(buffer);
  }

  #describe() {
    const gl = this.gl;
    gl.bindBuffer(gl.ARRAY_BUFFER, this.buffers[0]);
    this.offsets.forEach((offset, location) => {
      if (offset < 0) return;
      const { size, type, read_as: readAs } = ATTRIBUTES[location];
      gl.enableVertexAttribArray(location);
      const kind = glEnum(gl, type);
      if (readAs === "integer") gl.vertexAttribIPointer(location, size, kind, this.stride, offset);
      else gl.vertexAttribPointer(location, size, kind, readAs === "unit", this.stride, offset);
    });
  }
}

export class Block {
  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.gl = gl;
    this.buffer = gl.createBuffer();
  }

  /** @param {Uint8Array} data */
  write(data) {
    const gl = this.gl;
    demand(data.length && data.length <= LARGEST_BLOCK, "a uniform block of an impossible size");
    gl.bindBuffer(gl.UNIFORM_BUFFER, this.buffer);
    // Replacing the storage means never waiting for a frame that still reads the old one.
    gl.bufferData(gl.UNIFORM_BUFFER, data, gl.DYNAMIC_DRAW);
  }

  delete() {
    this.gl.deleteBuffer(this.buffer);
  }
}
