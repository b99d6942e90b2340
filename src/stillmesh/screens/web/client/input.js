// Turning the page's events into the names and units that a window reports.

/** @type {Record<string, string>} by `event.code`; letters, digits and F keys follow a pattern */
const NAMED_KEYS = {
  ArrowLeft: "left", ArrowRight: "right", ArrowUp: "up", ArrowDown: "down",
  Space: "space", Enter: "enter", NumpadEnter: "enter", Escape: "escape", Tab: "tab",
  Backspace: "backspace", Delete: "delete", Insert: "insert", Home: "home", End: "end",
  PageUp: "page_up", PageDown: "page_down",
  ShiftLeft: "shift", ShiftRight: "shift", ControlLeft: "ctrl", ControlRight: "ctrl",
  AltLeft: "alt", AltRight: "alt", MetaLeft: "meta", MetaRight: "meta",
  Backquote: "`", Minus: "-", Equal: "=", BracketLeft: "[", BracketRight: "]", Backslash: "\\",
  Semicolon: ";", Quote: "'", Comma: ",", Period: ".", Slash: "/",
};
const BUTTON_NAMES = ["mouse_left", "mouse_right", "mouse_middle"]; // by bit of `event.buttons`
const UNITS_PER_NOTCH = [100, 3, 1]; // by `event.deltaMode`: pixels, lines, pages
// How far a pointer may stray, in logical pixels, within a click and between those of a double one.
const CLICK_SLOP = { mouse: 4, finger: 10 };
const DOUBLE_SLOP = { mouse: 6, finger: 30 };
const DOUBLE_CLICK_MS = 400;
export const ZOOM_PER_NOTCH = 0.88;

/** @typedef {(type: string, fields: Record<string, any>) => void} Report */

/** @param {string} code */
function keyName(code) {
  const match = /^(?:Key|Digit|Numpad)([A-Z\d])$|^(F(?:[1-9]|1[0-2]))$/.exec(code);
  return match ? (match[1] ?? match[2]).toLowerCase() : NAMED_KEYS[code];
}

/**
 * Reports "key", "move", "click", "wheel" and "lock" for the program, and "turn", "pan" and "zoom"
 * for its orbit. A zoom is about the last "move".
 */
export class InputWatcher {
  #element;
  #report;
  #wantsLock = false;
  #heldLock = false;
  #ending = new AbortController();
  /** @type {Map<string, string>} from each key or button that is down to its name */
  #down = new Map();
  /** @type {Map<number, number[]>} where each finger, or the mouse, last was */
  #pointers = new Map();
  #position = [0, 0];
  /** @type {number[] | null} where the left button went down, while that may yet be a click */
  #pressedAt = null;
  /** @type {{at: number[], time: number} | null} a click that another would make double */
  #lastClick = null;

  /**
   * @param {HTMLElement} element @param {Report} report
   * @param {boolean} embedded whether the wheel scrolls the page until the element is clicked
   */
  constructor(element, report, embedded) {
    this.#element = element;
    this.#report = report;
    element.addEventListener("keydown", (event) => this.#key(event, true));
    element.addEventListener("keyup", (event) => this.#key(event, false));
    element.addEventListener("blur", () => this.#releaseAll());
    element.addEventListener("pointerdown", (event) => this.#press(event));
    element.addEventListener("pointermove", (event) => this.#point(event));
    element.addEventListener("pointerup", (event) => this.#lift(event));
    element.addEventListener("pointercancel", (event) => this.#leave(event));
    element.addEventListener("pointerleave", (event) => this.#leave(event));
    // Or Chromium would take a quick drag for a fling, and swallow the next tap to stop it.
    element.addEventListener("touchstart", (event) => event.preventDefault(), { passive: false });
    element.addEventListener("contextmenu", (event) => {
      event.preventDefault();
      event.stopPropagation();
    });
    document.addEventListener("pointerlockchange", () => this.#noticeLock(), {
      signal: this.#ending.signal,
    });
    const wheel = (/** @type {WheelEvent} */ event) => {
      if (embedded && !element.matches(":focus")) return;
      event.preventDefault();
      // A wheel's position is rounded to whole pixels, so the pointer's own is better if known.
      if (!this.#pointers.size) this.#moveTo(this.#locate(event), 0, 0);
      const notches = -event.deltaY / UNITS_PER_NOTCH[event.deltaMode];
      report("wheel", { notches });
      // A pinch on a trackpad comes as a slow wheel with Ctrl held.
      report("zoom", { notches: event.ctrlKey && Math.abs(notches) < 0.5 ? 8 * notches : notches });
    };
    element.addEventListener("wheel", wheel, { passive: false });
  }

  /**
   * A browser grants the lock only within a click.
   * @param {boolean} wanted
   */
  lockPointer(wanted) {
    this.#wantsLock = wanted;
    if (!wanted && this.#isLocked()) document.exitPointerLock();
  }

  /** Let go of the document, which outlives the element. */
  stop() {
    this.#ending.abort();
  }

  #noticeLock() {
    if (this.#heldLock === this.#isLocked()) return;
    this.#heldLock = !this.#heldLock;
    this.#report("lock", { held: this.#heldLock });
  }

  #isLocked() {
    return document.pointerLockElement === this.#element;
  }

  /**
   * Left and right Shift share a name, which is down while either is.
   * @param {string} source @param {string} name @param {boolean} down
   */
  #set(source, name, down) {
    if (down === this.#down.has(source)) return;
    if (down) this.#down.set(source, name);
    else this.#down.delete(source);
    this.#report("key", { name, down: [...this.#down.values()].includes(name) });
  }

  #releaseAll() {
    for (const [source, name] of [...this.#down]) this.#set(source, name, false);
  }

  /** @param {KeyboardEvent} event @param {boolean} down */
  #key(event, down) {
    const name = keyName(event.code);
    if (!name) return;
    this.#set(event.code, name, down);
    // macOS never tells of keys that come up while Command is held.
    if (name === "meta" && !down) this.#releaseAll();
    const isBrowsers = event.ctrlKey || event.metaKey || /^(f5|f11|f12|tab|escape)$/.test(name);
    if (!isBrowsers) {
      event.preventDefault();
      event.stopPropagation();
    }
  }

  /** @param {PointerEvent} event */
  #press(event) {
    const element = this.#element;
    element.focus({ preventScroll: true });
    this.#pressedAt = null;
    this.#point(event);
    if (this.#isLocked()) return;
    if (event.isPrimary && event.buttons === 1) this.#pressedAt = this.#locate(event);
    if (this.#wantsLock && event.pointerType === "mouse") {
      // It is refused for a moment after Escape; the next click asks again.
      element.requestPointerLock()?.catch(() => {});
    } else {
      element.setPointerCapture(event.pointerId);
    }
  }

  /** @param {PointerEvent} event */
  #leave(event) {
    this.#pointers.delete(event.pointerId);
    if (event.type !== "pointercancel") return;
    this.#pressedAt = null;
    this.#buttons(0);
  }

  /** @param {PointerEvent} event */
  #lift(event) {
    const at = this.#pressedAt;
    this.#pressedAt = null;
    const device = deviceOf(event);
    if (at && !this.#isLocked() && apart(at, this.#locate(event)) <= CLICK_SLOP[device]) {
      const last = this.#lastClick;
      const isSoon = last !== null && event.timeStamp - last.time < DOUBLE_CLICK_MS;
      const double = isSoon && apart(at, last.at) <= DOUBLE_SLOP[device];
      this.#lastClick = double ? null : { at, time: event.timeStamp };
      this.#report("click", { x: at[0], y: at[1], double });
      this.#buttons(event.buttons);
    } else {
      this.#point(event);
    }
  }

  /** @param {MouseEvent} event */
  #locate({ clientX, clientY }) {
    const corner = this.#element.getBoundingClientRect();
    return [clientX - corner.left, clientY - corner.top];
  }

  /** @param {number[]} now @param {number} dx @param {number} dy */
  #moveTo(now, dx, dy) {
    if (!dx && !dy && !apart(now, this.#position)) return;
    this.#position = now;
    this.#report("move", { x: now[0], y: now[1], dx, dy });
  }

  /** @param {number} bits */
  #buttons(bits) {
    BUTTON_NAMES.forEach((name, bit) => this.#set(name, name, Boolean(bits & (1 << bit))));
  }

  /** @param {PointerEvent} event */
  #point(event) {
    const now = this.#locate(event);
    const before = this.#pointers.get(event.pointerId) ?? now;
    const locked = this.#isLocked();
    const dx = locked ? event.movementX : now[0] - before[0];
    const dy = locked ? event.movementY : now[1] - before[1];
    this.#pointers.set(event.pointerId, now);
    const other = [...this.#pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (event.pointerType === "touch" && other) {
      if (dx || dy) this.#pinch(before, now, other, event.isPrimary);
    } else if ((dx || dy) && event.buttons && this.#down.size) {
      this.#drag(event, now, dx, dy);
    }
    if (!event.isPrimary) return;
    this.#moveTo(now, dx, dy);
    this.#buttons(event.buttons);
  }

  /**
   * The camera holds still for as long as this may be a click, and then catches up.
   * @param {PointerEvent} event @param {number[]} now @param {number} dx @param {number} dy
   */
  #drag(event, now, dx, dy) {
    if (this.#pressedAt) {
      if (apart(now, this.#pressedAt) <= CLICK_SLOP[deviceOf(event)]) return;
      [dx, dy] = [now[0] - this.#pressedAt[0], now[1] - this.#pressedAt[1]];
      this.#pressedAt = null;
    }
    this.#report(event.buttons === 1 && !event.shiftKey ? "turn" : "pan", { dx, dy });
  }

  /**
   * Zoom about the first finger and pan with it, which keeps the picture under both.
   * @param {number[]} before @param {number[]} now @param {number[]} other @param {boolean} isFirst
   */
  #pinch(before, now, other, isFirst) {
    const [from, to] = [before, now].map((finger) => apart(finger, other) + 1);
    this.#report("zoom", { notches: Math.log(from / to) / Math.log(ZOOM_PER_NOTCH) });
    if (isFirst) this.#report("pan", { dx: now[0] - before[0], dy: now[1] - before[1] });
  }
}

/** @param {number[]} a @param {number[]} b */
function apart(a, b) {
  return Math.hypot(a[0] - b[0], a[1] - b[1]);
}

/** @param {PointerEvent} event */
function deviceOf(event) {
  return event.pointerType === "mouse" ? "mouse" : "finger";
}
