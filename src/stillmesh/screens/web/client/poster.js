// Pictures of a notebook's view, which its kernel puts into the output that gets saved.

const SETTLE_MS = 300; // without a new frame
const LONGEST_WAIT_MS = 5000; // for one that keeps playing
const BEHIND_TRANSPARENT = "#808080";

export class PosterTaker {
  #surface;
  #send;
  #isRefused = false;
  #timer = 0;
  #takenAt = -Infinity;

  /**
   * @param {import("./surface.js").Surface} surface @param {(picture: string | null) => void} send
   */
  constructor(surface, send) {
    this.#surface = surface;
    this.#send = send;
  }

  /** Have no poster, in a front end that could not hide it behind the live view. */
  refuse() {
    if (!this.#isRefused) this.#send(null);
    this.#isRefused = true;
  }

  noticeChange() {
    clearTimeout(this.#timer);
    if (performance.now() - this.#takenAt > LONGEST_WAIT_MS) this.#take();
    else this.#timer = setTimeout(() => this.#take(), SETTLE_MS);
  }

  #take() {
    const { gl, canvas, size } = this.#surface;
    if (this.#isRefused || !gl || !size || !canvas.dataset.frame) return;
    const copy = document.createElement("canvas");
    [copy.width, copy.height] = size.logical.map(Math.round);
    const pen = /** @type {CanvasRenderingContext2D} */ (copy.getContext("2d"));
    pen.fillStyle = BEHIND_TRANSPARENT;
    pen.fillRect(0, 0, copy.width, copy.height);
    pen.drawImage(canvas, 0, 0, copy.width, copy.height);
    this.#takenAt = performance.now();
    this.#send(copy.toDataURL("image/jpeg", 0.85));
  }
}
