// The button that fits everything into view, beside a hint on how to focus.

import { element } from "./style.js";

export class FitButton {
  #box;
  #hint;
  #hasFocused = false;

  /** @param {import("./surface.js").Surface} surface @param {() => void} fit */
  constructor(surface, fit) {
    const gesture = matchMedia("(pointer: coarse)").matches ? "Double-tap" : "Double-click";
    const hint = `${gesture} to focus`;
    const button = element("button", { className: "sm-card", title: hint }, "Fit all");
    button.onclick = (event) => {
      fit();
      if (event.detail) surface.stage.focus({ preventScroll: true }); // not if pressed by a key
    };
    this.#hint = element("span", { className: "sm-card", hidden: true }, hint);
    this.#box = element("div", { className: "sm-fit", hidden: true }, this.#hint, button);
    surface.side.prepend(this.#box);
  }

  /** @param {boolean} shown */
  show(shown) {
    this.#box.hidden = !shown;
  }

  /**
   * The hint shows from the first zoom until it has been followed.
   * @param {string} type @param {Record<string, any>} fields what an `InputWatcher` reported
   */
  notice(type, fields) {
    this.#hasFocused ||= type === "click" && fields.double;
    if (type === "zoom" || this.#hasFocused) this.#hint.hidden = this.#hasFocused;
  }
}
