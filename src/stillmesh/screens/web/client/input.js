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
export const ZOOM_PER_NOTCH = 0.88;

/** @typedef {(type: string, fields: Record<string, any>) => void} Report */

/** @param {string} code */
function keyName(code) {
  const match = /^(?:Key|Digit|Numpad)([A-Z\d])$|^(F(?:[1-9]|1[0-2]))$/.exec(code);
  return match ? (match[1] ?? match[2]).toLowerCase() : NAMED_KEYS[code];
}

/**
 * Reports "key", "move", "wheel" and "lock" for the program, and "turn", "pan" and "zoom" for its
 * orbit.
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
    element.addEventListener("pointerup", (event) => this.#point(event));
    element.addEventListener("pointercancel", (event) => this.#leave(event));
    element.addEventListener("pointerleave", (event) => this.#leave(event));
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
    this.#point(event);
    if (this.#isLocked()) return;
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
    if (event.type === "pointercancel") this.#buttons(0);
  }

  /** @param {number} bits */
  #buttons(bits) {
    BUTTON_NAMES.forEach((name, bit) => this.#set(name, name, Boolean(bits & (1 << bit))));
  }

  /** @param {PointerEvent} event */
  #point(event) {
    const corner = this.#element.getBoundingClientRect();
    const now = [event.clientX - corner.left, event.clientY - corner.top];
    const before = this.#pointers.get(event.pointerId) ?? now;
    const locked = this.#isLocked();
    const dx = locked ? event.movementX : now[0] - before[0];
    const dy = locked ? event.movementY : now[1] - before[1];
    this.#pointers.set(event.pointerId, now);
    const other = [...this.#pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (event.pointerType === "touch" && other) {
      if (dx || dy) this.#pinch(before, now, other);
    } else if ((dx || dy) && event.buttons && this.#down.size) {
      this.#report(event.buttons === 1 && !event.shiftKey ? "turn" : "pan", { dx, dy });
    }
    if (!event.isPrimary) return;
    if (dx || dy || now[0] !== this.#position[0] || now[1] !== this.#position[1]) {
      this.#position = now;
      this.#report("move", { x: now[0], y: now[1], dx, dy });
    }
    this.#buttons(event.buttons);
  }

  /** @param {number[]} before @param {number[]} now @param {number[]} other */
  #pinch(before, now, other) {
    const [from, to] = [before, now].map(([x, y]) => Math.hypot(x - other[0], y - other[1]) + 1);
    this.#report("zoom", { notches: Math.log(from / to) / Math.log(ZOOM_PER_NOTCH) });
    this.#report("pan", { dx: (now[0] - before[0]) / 2, dy: (now[1] - before[1]) / 2 });
  }
}
