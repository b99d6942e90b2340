// What a tab remembers across a reload.

/** One value in session storage, or in memory alone where the browser refuses storage. */
export class Remembered {
  #key;
  /** @type {any} */
  value = null;

  /** @param {string} name */
  constructor(name) {
    this.#key = `stillmesh ${name}`;
    try {
      this.value = JSON.parse(sessionStorage.getItem(this.#key) ?? "null");
    } catch {
      // A sandboxed frame has no storage.
    }
  }

  /** @param {any} value */
  set(value) {
    this.value = value;
    try {
      sessionStorage.setItem(this.#key, JSON.stringify(value));
    } catch {
      // Storage is full or refused, and `value` still serves until the page closes.
    }
  }
}
