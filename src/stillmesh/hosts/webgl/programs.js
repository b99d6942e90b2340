// Compiled programs.

import { BLOCK_BINDINGS, TEXTURE_UNITS } from "./layout.js";

const PRECISE_TYPES = ["float", "int", "sampler2D", "usampler2D", "sampler2DShadow"];
const GLSL_HEADER = `#version 300 es
${PRECISE_TYPES.map((type) => `precision highp ${type};`).join(" ")}
`;

export class Program {
  /** @param {WebGL2RenderingContext} gl @param {number} group */
  constructor(gl, group) {
    this.gl = gl;
    this.group = group;
    this.program = gl.createProgram();
    /** @type {WebGLUniformLocation | null} */
    this.drawValues = null;
    /** @type {string | null} */
    this.error = null;
  }

  /** @param {Uint8Array} vertex @param {Uint8Array} fragment */
  build(vertex, fragment) {
    const { gl, program } = this;
    const shaders = [
      this.#attach(gl.VERTEX_SHADER, vertex),
      this.#attach(gl.FRAGMENT_SHADER, fragment),
    ];
    gl.linkProgram(program);
    // Each question waits for the browser's GPU process, so the shaders are asked only on failure.
    if (!gl.getProgramParameter(program, gl.LINK_STATUS)) {
      const failed = shaders.filter((shader) => !gl.getShaderParameter(shader, gl.COMPILE_STATUS));
      const logs = failed.map((shader) => gl.getShaderInfoLog(shader)).join("\n");
      this.error = (logs || gl.getProgramInfoLog(program))?.trim() || "The driver gave no reason.";
    }
    for (const shader of shaders) gl.deleteShader(shader); // they go with the program
    if (this.error !== null) return;
    gl.useProgram(program);
    this.drawValues = gl.getUniformLocation(program, "sm_draw");
    TEXTURE_UNITS.forEach((name, unit) => {
      gl.uniform1i(gl.getUniformLocation(program, `sm_${name}`), unit);
    });
    BLOCK_BINDINGS.forEach((name, binding) => {
      const index = gl.getUniformBlockIndex(program, `sm_${name}`);
      if (index !== gl.INVALID_INDEX) gl.uniformBlockBinding(program, index, binding);
    });
  }

  delete() {
    this.gl.deleteProgram(this.program);
  }

  /** @param {number} stage @param {Uint8Array} source */
  #attach(stage, source) {
    const gl = this.gl;
    const shader = /** @type {WebGLShader} */ (gl.createShader(stage));
    gl.shaderSource(shader, GLSL_HEADER + new TextDecoder().decode(source));
    gl.compileShader(shader);
    gl.attachShader(this.program, shader);
    return shader;
  }
}
