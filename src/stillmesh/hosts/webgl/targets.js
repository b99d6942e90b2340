// What passes draw into.

import { DeviceError, demand } from "./api.js";
import { TARGET_KINDS } from "./layout.js";
import { UPLOAD_UNIT, newTexture } from "./textures.js";

export class Target {
  /** @type {WebGLRenderbuffer[]} */
  #renderbuffers = [];
  /** @type {WebGLFramebuffer[]} the one drawn into, then any that it resolves to */
  #framebuffers = [];

  /**
   * @param {WebGL2RenderingContext} gl @param {number} kind
   * @param {number} width @param {number} height @param {number} samples
   */
  constructor(gl, kind, width, height, samples) {
    this.gl = gl;
    const { COLOR, MIPMAPPED, HALF_FLOAT } = TARGET_KINDS;
    this.hasColor = [COLOR, MIPMAPPED, HALF_FLOAT].includes(kind);
    this.format = kind === HALF_FLOAT ? gl.RGBA16F : gl.SRGB8_ALPHA8;
    this.levels = kind === MIPMAPPED ? 32 - Math.clz32(Math.max(width, height)) : 1;
    if (kind === HALF_FLOAT) {
      const names = ["EXT_color_buffer_float", "EXT_color_buffer_half_float"];
      if (!names.some((name) => gl.getExtension(name)))
        throw new DeviceError("The browser cannot draw into floats, which bloom needs. Use bloom=0.");
    }
    this.isShadowMap = kind === TARGET_KINDS.SHADOW;
    const isDepth = (this.isShadowMap || kind === TARGET_KINDS.DEPTH) && samples <= 1;
    demand(this.hasColor || isDepth, "a kind of target that only native hosts have");
    this.width = width;
    this.height = height;
    this.samples = samples > 1 ? samples : 0;
    /** Its picture, for other passes to read. */
    this.texture = newTexture(gl, this.isShadowMap ? gl.LINEAR : gl.NEAREST);
  }

  get framebuffer() {
    return this.#framebuffers[0];
  }

  allocate() {
    const gl = this.gl;
    this.#newFramebuffer();
    if (this.hasColor) {
      this.#attachRenderbuffer(gl.DEPTH_ATTACHMENT, gl.DEPTH_COMPONENT24);
      if (this.samples) {
        this.#attachRenderbuffer(gl.COLOR_ATTACHMENT0, this.format);
        this.#check();
        this.#newFramebuffer();
      }
      this.#attachTexture(gl.COLOR_ATTACHMENT0, this.format);
    } else {
      this.#attachTexture(gl.DEPTH_ATTACHMENT, gl.DEPTH_COMPONENT24);
      if (this.isShadowMap)
        gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_COMPARE_MODE, gl.COMPARE_REF_TO_TEXTURE);
      gl.drawBuffers([gl.NONE]);
      gl.readBuffer(gl.NONE);
    }
    this.#check();
  }

  /** @param {number[]} color */
  clearColors(color) {
    if (this.hasColor) this.gl.clearBufferfv(this.gl.COLOR, 0, color);
  }

  resolve() {
    this.#averageSamples();
    if (this.levels < 2) return;
    const gl = this.gl;
    gl.activeTexture(gl.TEXTURE0 + UPLOAD_UNIT);
    gl.bindTexture(gl.TEXTURE_2D, this.texture);
    gl.generateMipmap(gl.TEXTURE_2D);
  }

  #averageSamples() {
    if (this.#framebuffers.length < 2) return;
    const { gl, width, height } = this;
    gl.bindFramebuffer(gl.READ_FRAMEBUFFER, this.#framebuffers[0]);
    gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, this.#framebuffers[1]);
    gl.scissor(0, 0, width, height);
    gl.blitFramebuffer(0, 0, width, height, 0, 0, width, height, gl.COLOR_BUFFER_BIT, gl.NEAREST);
  }

  delete() {
    const gl = this.gl;
    for (const framebuffer of this.#framebuffers) gl.deleteFramebuffer(framebuffer);
    for (const renderbuffer of this.#renderbuffers) gl.deleteRenderbuffer(renderbuffer);
    gl.deleteTexture(this.texture);
  }

  #newFramebuffer() {
    const framebuffer = this.gl.createFramebuffer();
    this.#framebuffers.push(framebuffer);
    this.gl.bindFramebuffer(this.gl.FRAMEBUFFER, framebuffer);
  }

  /** @param {number} attachment @param {number} format */
  #attachRenderbuffer(attachment, format) {
    const { gl, width, height } = this;
    const buffer = gl.createRenderbuffer();
    this.#renderbuffers.push(buffer);
    gl.bindRenderbuffer(gl.RENDERBUFFER, buffer);
    gl.renderbufferStorageMultisample(gl.RENDERBUFFER, this.samples, format, width, height);
    gl.framebufferRenderbuffer(gl.FRAMEBUFFER, attachment, gl.RENDERBUFFER, buffer);
  }

  /** @param {number} attachment @param {number} format */
  #attachTexture(attachment, format) {
    const gl = this.gl;
    gl.texStorage2D(gl.TEXTURE_2D, this.levels, format, this.width, this.height);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, attachment, gl.TEXTURE_2D, this.texture, 0);
  }

  #check() {
    const status = this.gl.checkFramebufferStatus(this.gl.FRAMEBUFFER);
    if (status === this.gl.FRAMEBUFFER_COMPLETE) return;
    throw new DeviceError(
      `The browser cannot draw into ${this.width}x${this.height} pixels with ` +
        `${this.samples || 1} samples (status 0x${status.toString(16)}). Try a smaller window.`,
    );
  }
}
