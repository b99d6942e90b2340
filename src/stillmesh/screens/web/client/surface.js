// A canvas with a WebGL2 context that may come and go, and the words shown over it.

import { addStyle, element } from "./style.js";

const NARROW = 600; // logical pixels, below which controls go beneath the picture's middle
const BAR = `position:absolute;left:0;right:0;bottom:0;padding:8px 12px;background:#171a21;color:#eef1f6;
  font:14px/1.4 system-ui,sans-serif;text-align:center;overflow-wrap:anywhere`;
const PANEL = `position:absolute;box-sizing:border-box;max-width:calc(100% - 24px);margin:0;
  padding:8px 12px;border-radius:6px;background:#000c;color:#fff;white-space:pre-wrap;
  overflow-wrap:anywhere;`;
const PANELS = {
  status: `${PANEL}left:50%;top:50%;transform:translate(-50%,-50%);width:max-content;
    font:15px/1.5 system-ui,sans-serif;text-align:center;pointer-events:none`,
  alert: `${PANEL}left:12px;bottom:56px;max-height:50%;overflow:auto;background:#5a1118ee;
    font:13px/1.5 ui-monospace,monospace`,
  note: `${PANEL}position:static;flex:none;font:12px/1.5 ui-monospace,monospace`,
};

/**
 * @typedef {{pixels: number[], logical: number[], scale: number}} Size
 * @typedef {{found(gl: WebGL2RenderingContext): void, lost(): void, resized(): void}} SurfaceOwner
 */

/** Owns the canvas, its size and its context, and tells its owner when those change. */
export class Surface {
  /** @type {WebGL2RenderingContext | null} null while there is none to draw with */
  gl = null;
  /** @type {Size | null} null until it has been laid out */
  size = null;
  /** Holds the canvas, and takes the input. */
  stage = document.createElement("div");
  canvas = document.createElement("canvas");
  /** A column over the picture's right edge, for counters, controls and buttons. */
  side = element("div", { className: "sm-side" });
  #bar = element("div", { role: "status" });
  #style;
  #owner;
  #listening = new AbortController();
  #observer;
  /** @type {Map<string, HTMLElement>} */
  #panels = new Map();

  /**
   * @param {HTMLElement} parent positioned, and filled by the canvas @param {SurfaceOwner} owner
   */
  constructor(parent, owner) {
    this.parent = parent;
    this.#owner = owner;
    this.stage.style.cssText =
      "position:absolute;inset:0;outline:0;touch-action:none;user-select:none";
    this.stage.tabIndex = 0;
    this.stage.append(this.canvas);
    this.#style = addStyle(parent);
    this.#bar.style.cssText = BAR;
    parent.append(this.stage, this.side);
    this.#observer = new ResizeObserver(([entry]) => this.#measure(entry));
    // Safari cannot count device pixels. Elsewhere they also tell of a move to another monitor.
    const exact = "devicePixelContentBoxSize" in ResizeObserverEntry.prototype;
    this.#observer.observe(this.stage, { box: exact ? "device-pixel-content-box" : "content-box" });
  }

  get isNarrow() {
    return this.stage.clientWidth < NARROW;
  }

  /** Get a context. A canvas never has a second, so this starts with a new one. */
  open() {
    this.release();
    const canvas = document.createElement("canvas");
    canvas.style.cssText = "display:block;width:100%;height:100%";
    this.canvas.replaceWith(canvas);
    this.canvas = canvas;
    // Keeping the buffer lets "Save image" and scripts read the picture.
    const gl = canvas.getContext("webgl2", {
      antialias: false,
      depth: false,
      preserveDrawingBuffer: true,
      powerPreference: "high-performance",
    });
    if (!gl) {
      const cure = "Turn on graphics acceleration in its settings, or try another browser.";
      this.say("status", `This browser offers no WebGL2. ${cure}`);
      return;
    }
    const found = () => {
      this.gl = gl;
      this.say("status", "");
      this.#owner.found(gl);
    };
    const lost = (/** @type {Event} */ event) => {
      event.preventDefault(); // or it would never be restored
      this.gl = null;
      this.say("status", "The browser took the graphics context away. Waiting for it to return…");
      this.#owner.lost();
    };
    const { signal } = (this.#listening = new AbortController());
    canvas.addEventListener("webglcontextlost", lost, { signal });
    canvas.addEventListener("webglcontextrestored", found, { signal });
    found();
  }

  /** Hand the context back, since a page may have only a few. */
  release() {
    const gl = this.gl;
    this.#listening.abort();
    this.gl = null;
    gl?.getExtension("WEBGL_lose_context")?.loseContext();
    if (gl) this.#owner.lost();
  }

  remove() {
    this.release();
    this.#observer.disconnect();
    const parts = [this.stage, this.side, this.#bar, this.#style, ...this.#panels.values()];
    for (const part of parts) part.remove();
  }

  /**
   * Resizing clears a canvas, so it is done just before drawing.
   * @param {number[]} pixels
   */
  resizeCanvas([width, height]) {
    if (this.canvas.width !== width) this.canvas.width = width;
    if (this.canvas.height !== height) this.canvas.height = height;
  }

  /** @param {Record<string, number>} counters */
  publish(counters) {
    for (const [name, value] of Object.entries(counters)) {
      this.canvas.setAttribute(`data-${name}`, String(value));
    }
  }

  /**
   * Show plain text in one of the panels, or with "" remove it.
   * @param {keyof typeof PANELS} role @param {string} text
   */
  say(role, text) {
    let panel = this.#panels.get(role);
    if (!text) {
      panel?.remove();
      this.#panels.delete(role);
      return;
    }
    if (!panel) {
      panel = (role === "note" ? this.side : this.parent).appendChild(element("div"));
      panel.setAttribute("role", role);
      panel.style.cssText = PANELS[role];
      this.#panels.set(role, panel);
    }
    if (panel.textContent !== text) panel.textContent = text;
  }

  /**
   * Show a line beneath the last picture, which shrinks to make room. "" removes it.
   * @param {string} text
   */
  sayBelow(text) {
    this.#bar.textContent = text;
    if (text) this.parent.append(this.#bar);
    else this.#bar.remove();
    this.#makeRoom();
  }

  #makeRoom() {
    const taken = this.#bar.offsetHeight;
    this.canvas.style.height = `calc(100% - ${taken}px)`;
    this.canvas.style.objectFit = taken ? "contain" : "";
    this.side.style.marginBottom = `${taken}px`;
  }

  /** @param {ResizeObserverEntry} entry */
  #measure(entry) {
    const logical = [entry.contentRect.width, entry.contentRect.height];
    if (Math.min(...logical) < 1) return;
    this.side.classList.toggle("sm-narrow", this.isNarrow);
    this.#makeRoom();
    const scale = window.devicePixelRatio;
    const rounded = logical.map((side) => Math.max(1, Math.round(side * scale)));
    const box = entry.devicePixelContentBoxSize?.[0];
    const counted = box ? [box.inlineSize, box.blockSize] : rounded;
    // Under device emulation the count is of the real screen's pixels.
    const agrees = counted.every((side, axis) => side && Math.abs(side - rounded[axis]) <= 2);
    this.size = { pixels: agrees ? counted : rounded, logical, scale };
    this.#owner.resized();
  }
}
