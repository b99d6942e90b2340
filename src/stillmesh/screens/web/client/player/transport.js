// Play, pause, scrub, and choose a clip.

import { element } from "../style.js";

const PLAY_ICON = "polygon(15% 0, 100% 50%, 15% 100%)";
const PAUSE_ICON = "polygon(10% 0, 40% 0, 40% 100%, 60% 100%, 60% 0, 90% 0, 90% 100%, 10% 100%)";

/** The bar at the foot of a recording, and the clock that says which frame is due. */
export class TransportBar {
  /** Counted over all clips. */
  index = 0;
  playing = false;
  /** @type {{first: number, count: number}[]} */
  #clips = [];
  #clip = { first: 0, count: 1 };
  #fps = 1;
  #startedAt = 0; // when the clip's first frame would have been shown
  #icon = element("div");
  #button = element("button", {}, this.#icon);
  #slider = element("input", { type: "range", min: "0", max: "0", ariaLabel: "Frame" });
  #count = element("b");
  #seconds = element("span");
  #clock = element("span", {}, this.#count, this.#seconds);
  #names = element("select", { ariaLabel: "Clip", hidden: true });
  #parts = [this.#button, this.#slider, this.#clock, this.#names];
  #bar = element("div", { className: "sm-card sm-transport" }, ...this.#parts);
  #changed;

  /** @param {() => void} changed */
  constructor(changed) {
    this.#changed = changed;
    this.#button.onclick = () => this.play(!this.playing);
    this.#slider.oninput = () => this.seek(this.#slider.valueAsNumber);
    this.#names.onchange = () => {
      this.#clip = this.#clips[this.#names.selectedIndex];
      this.index = this.#clip.first;
      this.play(this.playing);
    };
    // On the document, so that the keys work whatever was clicked last.
    document.addEventListener("keydown", (event) => this.#press(event), { capture: true });
  }

  /** The room that the bar takes at the foot of the page. */
  get height() {
    return this.#bar.isConnected ? this.#bar.offsetHeight + 8 : 0;
  }

  /**
   * Count one more frame. The bar appears, and playing starts, with the second.
   * @param {{fps: number, clip?: [number, string]}} note
   */
  add({ fps, clip: [number, name] = [0, ""] }) {
    const index = this.#clips.reduce((sum, { count }) => sum + count, 0);
    if (number !== Number(this.#names.options[this.#clips.length - 1]?.value)) {
      this.#clips.push({ first: index, count: 0 });
      this.#names.append(new Option(name, String(number)));
      this.#names.hidden &&= !name;
    }
    this.#clips[this.#clips.length - 1].count++;
    this.#clip = this.#clips[this.#names.selectedIndex];
    this.#fps = fps;
    if (index === 1) {
      document.body.append(this.#bar);
      this.play(!matchMedia("(prefers-reduced-motion: reduce)").matches);
    }
    this.#refresh();
  }

  /** @param {boolean} playing */
  play(playing) {
    this.playing = playing && this.#bar.isConnected;
    this.#startedAt = performance.now() - (1000 * (this.index - this.#clip.first)) / this.#fps;
    this.#refresh();
    this.#changed();
  }

  /** @param {number} frame counted within the clip */
  seek(frame) {
    this.index = this.#clip.first + Math.min(Math.max(frame, 0), this.#clip.count - 1);
    this.play(false);
  }

  /**
   * Move to the frame that is due, skipping any that there was no time for.
   * @param {boolean} loops
   */
  advance(loops) {
    if (!this.playing) return;
    const { first, count } = this.#clip;
    const due = Math.floor(((performance.now() - this.#startedAt) * this.#fps) / 1000);
    this.index = first + (loops ? due % count : Math.min(due, count - 1));
    this.#refresh();
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const frame = this.index - this.#clip.first;
    const to = { ArrowLeft: frame - 1, ArrowRight: frame + 1, Home: 0, End: Infinity }[event.code];
    // Space presses a focused button by itself.
    const toggles = event.code === "Space" && !(event.target instanceof HTMLButtonElement);
    if (toggles && !event.repeat) this.play(!this.playing);
    if (to !== undefined) this.seek(to);
    if (toggles || to !== undefined) event.preventDefault();
  }

  #refresh() {
    const { first, count } = this.#clip;
    const frame = this.index - first;
    const number = String(frame + 1).padStart(String(count).length, "\u2007"); // as wide as a digit
    this.#button.ariaLabel = this.playing ? "Pause" : "Play";
    this.#icon.style.clipPath = this.playing ? PAUSE_ICON : PLAY_ICON;
    this.#slider.max = String(count - 1);
    this.#slider.valueAsNumber = frame;
    this.#count.textContent = `${number} / ${count}`;
    this.#seconds.textContent = ` · ${(frame / this.#fps).toFixed(2)} s`;
  }
}
