// Runs in stillmesh's own page before its scripts, and times what the page does with each frame.

let arrived;
globalThis.WebSocket = class extends WebSocket {
  constructor(...address) {
    super(...address);
    this.addEventListener("message", () => (arrived ??= performance.now()));
  }
};

globalThis.bench = {
  /** Once the page is idle, make `drawn` a promise of the next frame's time in the page. */
  async expectFrame(width, height) {
    await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    this.pixels ??= new Uint8Array(4 * width * height);
    arrived = undefined;
    this.drawn = new Promise((resolve) => {
      // Observers run in the task that drew, while the canvas still holds the picture.
      new MutationObserver(([change], observer) => {
        observer.disconnect();
        const gl = change.target.getContext("webgl2");
        const bound = gl.getParameter(gl.READ_FRAMEBUFFER_BINDING);
        gl.bindFramebuffer(gl.READ_FRAMEBUFFER, null);
        gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, this.pixels);
        gl.bindFramebuffer(gl.READ_FRAMEBUFFER, bound);
        resolve(performance.now() - arrived);
      }).observe(document.body, { subtree: true, attributeFilter: ["data-frame"] });
    });
  },

  picture() {
    return this.pixels.toBase64();
  },
};
