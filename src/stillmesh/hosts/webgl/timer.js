// How long the GPU took, asked without ever waiting for it.

const MOST_PENDING_QUERIES = 4;

export class Timer {
  /** @type {number | null} of the latest frame that has finished */
  milliseconds = null;
  /** @type {WebGLQuery[]} */
  #pending = [];
  #running = false;
  #gl;
  #extension;

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {{TIME_ELAPSED_EXT: number, GPU_DISJOINT_EXT: number}} extension
   */
  constructor(gl, extension) {
    this.#gl = gl;
    this.#extension = extension;
  }

  start() {
    if (this.#running || this.#pending.length >= MOST_PENDING_QUERIES) return;
    const query = this.#gl.createQuery();
    this.#pending.push(query);
    this.#gl.beginQuery(this.#extension.TIME_ELAPSED_EXT, query);
    this.#running = true;
  }

  stop() {
    if (this.#running) this.#gl.endQuery(this.#extension.TIME_ELAPSED_EXT);
    this.#running = false;
  }

  collect() {
    const gl = this.#gl;
    const pending = this.#pending;
    if (this.#running) return;
    while (pending.length && gl.getQueryParameter(pending[0], gl.QUERY_RESULT_AVAILABLE)) {
      this.milliseconds = gl.getQueryParameter(pending[0], gl.QUERY_RESULT) / 1e6;
      gl.deleteQuery(pending.shift() ?? null);
    }
    // The GPU's clock jumped, as when it changes its power state: every query under way is void.
    if (gl.getParameter(this.#extension.GPU_DISJOINT_EXT)) this.delete();
  }

  delete() {
    this.stop();
    for (const query of this.#pending.splice(0)) this.#gl.deleteQuery(query);
    this.milliseconds = null;
  }
}
