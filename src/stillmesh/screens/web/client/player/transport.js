// Play, pause and scrub.

const PLAY_ICON = "polygon(15% 0, 100% 50%, 15% 100%)";
const PAUSE_ICON = "polygon(10% 0, 40% 0, 40% 100%, 60% 100%, 60% 0, 90% 0, 90% 100%, 10% 100%)";

/** The bar at the foot of a recording, and the clock that says which frame is due. */
export class TransportBar {
  index = 0;
  playing = false;
  #count = 1;
  #fps = 1;
  #startedAt = 0; // when frame 0 would have been shown
  #bar = document.createElement("div");
  #button = document.createElement("button");
  #icon = document.createElement("div");
  #slider = document.createElement("input");
  #clock = document.createElement("span");
  #changed;

  /** @param {() => void} changed */
  constructor(changed) {
    this.#changed = changed;
    this.#bar.style.cssText = `position:absolute;left:12px;right:12px;bottom:12px;display:flex;
      gap:10px;align-items:center;padding-right:12px;border-radius:6px;background:#000a;
      color:#fff;font:13px system-ui,sans-serif;font-variant-numeric:tabular-nums;white-space:nowrap`;
    this.#button.style.cssText =
      "border:0;background:none;padding:10px 4px 10px 14px;cursor:pointer";
    this.#icon.style.cssText = "width:14px;height:14px;background:#fff";
    this.#slider.style.cssText = "flex:1;min-width:0;accent-color:#fff";
    this.#slider.type = "range";
    this.#slider.min = "0";
    this.#slider.ariaLabel = "Frame";
    this.#button.append(this.#icon);
    this.#bar.append(this.#button, this.#slider, this.#clock);
    this.#button.onclick = () => this.play(!this.playing);
    this.#slider.oninput = () => this.seek(this.#slider.valueAsNumber);
  }

  /**
   * The bar appears, and playing starts, with the second frame.
   * @param {number} count @param {number} fps
   */
  setLength(count, fps) {
    this.#count = count;
    this.#fps = fps;
    this.#slider.max = String(count - 1);
    if (count === 2) {
      document.body.append(this.#bar);
      this.play(!matchMedia("(prefers-reduced-motion: reduce)").matches);
    }
    this.#refresh();
  }

  /** @param {boolean} playing */
  play(playing) {
    this.playing = playing && this.#count > 1;
    this.#startedAt = performance.now() - (1000 * this.index) / this.#fps;
    this.#refresh();
    this.#changed();
  }

  /** @param {number} index */
  seek(index) {
    this.index = Math.min(Math.max(index, 0), this.#count - 1);
    this.play(false);
  }

  /**
   * Move to the frame that is due, skipping any that there was no time for.
   * @param {boolean} loops
   */
  advance(loops) {
    if (!this.playing) return;
    const due = Math.floor(((performance.now() - this.#startedAt) * this.#fps) / 1000);
    this.index = loops ? due % this.#count : Math.min(due, this.#count - 1);
    this.#refresh();
  }

  #refresh() {
    const seconds = (/** @type {number} */ frames) => (frames / this.#fps).toFixed(1);
    this.#button.ariaLabel = this.playing ? "Pause" : "Play";
    this.#icon.style.clipPath = this.playing ? PAUSE_ICON : PLAY_ICON;
    this.#slider.valueAsNumber = this.index;
    this.#clock.textContent = `${seconds(this.index)} / ${seconds(this.#count - 1)} s`;
  }
}
