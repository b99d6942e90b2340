// Textures and samplers.

import { asWords, choose, demand, glEnum } from "./api.js";
import { FILTERS, PIXEL_LAYOUTS, TEXTURE_UNITS, WRAPS } from "./layout.js";

// Uploads happen on a unit that no program reads, so they disturb no binding.
export const UPLOAD_UNIT = TEXTURE_UNITS.length;

/** @param {WebGL2RenderingContext} gl @param {number} filter */
export function newTexture(gl, filter) {
  const texture = gl.createTexture();
  gl.activeTexture(gl.TEXTURE0 + UPLOAD_UNIT);
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, filter);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, filter);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, gl.CLAMP_TO_EDGE);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE);
  return texture;
}

export class Texture {
  /**
   * WebGL2 starts every texture as zeros.
   * @param {WebGL2RenderingContext} gl @param {number} format
   * @param {number} width @param {number} height @param {number} mipmaps
   */
  constructor(gl, format, width, height, mipmaps) {
    this.gl = gl;
    this.pixel = choose(PIXEL_LAYOUTS, format, "format");
    this.size = [width, height];
    this.levels = mipmaps ? 32 - Math.clz32(Math.max(width, height)) : 1;
    this.texture = newTexture(gl, gl.NEAREST);
    gl.texStorage2D(gl.TEXTURE_2D, this.levels, glEnum(gl, this.pixel.internal), width, height);
  }

  /** @param {Uint8Array} rects @param {Uint8Array} data */
  write(rects, data) {
    const gl = this.gl;
    demand(rects.length % 16 === 0, "part of a rectangle");
    gl.activeTexture(gl.TEXTURE0 + UPLOAD_UNIT);
    gl.bindTexture(gl.TEXTURE_2D, this.texture);
    const channels = glEnum(gl, this.pixel.channels);
    const kind = glEnum(gl, this.pixel.type);
    const source = kind === gl.UNSIGNED_BYTE ? data : asWords(data);
    const numbers = asWords(rects);
    for (let at = 0, used = 0; at < numbers.length; at += 4) {
      const [x, y, width, height] = numbers.subarray(at, at + 4);
      const start = used / source.BYTES_PER_ELEMENT;
      used += width * height * this.pixel.bytes;
      const fits = x + width <= this.size[0] && y + height <= this.size[1];
      demand(fits && used <= data.length, "a write past a texture");
      gl.texSubImage2D(gl.TEXTURE_2D, 0, x, y, width, height, channels, kind, source, start);
    }
    if (this.levels > 1) gl.generateMipmap(gl.TEXTURE_2D);
  }

  delete() {
    this.gl.deleteTexture(this.texture);
  }
}

export class Sampler {
  /** @param {WebGL2RenderingContext} gl @param {number[]} numbers */
  constructor(gl, [wrapU, wrapV, magnify, minify]) {
    const settings = {
      TEXTURE_WRAP_S: choose(WRAPS, wrapU, "wrap"),
      TEXTURE_WRAP_T: choose(WRAPS, wrapV, "wrap"),
      TEXTURE_MAG_FILTER: choose(FILTERS.slice(0, 2), magnify, "filter"),
      TEXTURE_MIN_FILTER: choose(FILTERS, minify, "filter"),
    };
    this.gl = gl;
    this.sampler = gl.createSampler();
    for (const [parameter, name] of Object.entries(settings)) {
      gl.samplerParameteri(this.sampler, glEnum(gl, parameter), glEnum(gl, name));
    }
  }

  delete() {
    this.gl.deleteSampler(this.sampler);
  }
}
