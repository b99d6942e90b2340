// The panel of a program's controls. The values are the program's; the page only proposes new ones.

import { element } from "../style.js";
import { ROW_MAKERS } from "./rows.js";

/**
 * @typedef {import("./rows.js").Description} Description
 * @typedef {object} Shown
 * @property {HTMLElement} box @property {import("./rows.js").Row} row
 * @property {Description} description the program's last word on it
 * @property {number} edited the serial of its last edit on this page
 * @property {boolean} isStale whether the elements have yet to be set from `description`
 */

export class ControlPanel {
  #surface;
  #report;
  #title = element("summary", {}, "Controls");
  #root = element("details", { className: "sm-card sm-panel" }, this.#title);
  /** @type {Map<number, Shown>} by each control's number */
  #shown = new Map();
  /** @type {Map<string, HTMLDetailsElement>} by each group's path */
  #groups = new Map();
  #edits = 0;
  #heard = 0;
  #hasAppeared = false;
  /** @type {Node | null} what a pointer is holding */
  #held = null;

  /**
   * @param {import("../surface.js").Surface} surface @param {import("../input.js").Report} report
   * @param {AbortSignal} ending
   */
  constructor(surface, report, ending) {
    this.#surface = surface;
    this.#report = report;
    this.#root.onpointerdown = (event) => (this.#held = /** @type {Node} */ (event.target));
    const letGo = () => {
      this.#held = null;
      setTimeout(() => this.#refresh()); // after the click that follows has made its edit
    };
    for (const type of ["pointerup", "pointercancel"]) {
      window.addEventListener(type, letGo, { signal: ending, capture: true });
    }
    // A notebook would take keys as commands.
    this.#root.onkeydown = (event) => {
      if (event.key === "Escape") surface.stage.focus({ preventScroll: true });
      event.stopPropagation();
    };
  }

  /** Start again with a program that knows nothing of this page. */
  reset() {
    this.#edits = this.#heard = 0;
    this.#root.inert = false;
    this.#arrange([]);
  }

  /** Leave the controls to be read but not used, while there is no program. */
  disable() {
    this.#root.inert = true;
  }

  /** @param {{controls?: Record<string, Description>, order?: number[], heard?: number}} news */
  update({ controls, order, heard }) {
    if (!controls && !order && heard === undefined) return;
    this.#heard = heard ?? this.#heard;
    for (const [key, description] of Object.entries(controls ?? {})) {
      const shown = this.#shown.get(Number(key)) ?? this.#add(Number(key), description);
      Object.assign(shown, { description, isStale: true });
    }
    if (order) this.#arrange(order);
    this.#refresh();
  }

  /** A control keeps the user's value while it is held, and until the program has heard of it. */
  #refresh() {
    for (const shown of this.#shown.values()) {
      if (shown.isStale && shown.edited <= this.#heard && !shown.box.contains(this.#held)) {
        shown.isStale = false;
        shown.row.show(shown.description);
      }
    }
  }

  /** @param {number} control @param {Description} description */
  #add(control, description) {
    const row = ROW_MAKERS[description.kind](description.label, (value) => {
      Object.assign(shown, { edited: ++this.#edits, isStale: true });
      this.#report("edit", { control, value, serial: this.#edits });
    });
    const box = element("div", { className: "sm-row" }, ...row.parts);
    const shown = { box, row, description, edited: 0, isStale: true };
    this.#shown.set(control, shown);
    return shown;
  }

  /** @param {number[]} order */
  #arrange(order) {
    const rows = [...this.#root.querySelectorAll(".sm-row")];
    const focused = rows.findIndex((row) => row.matches(":focus-within"));
    const before = this.#shown;
    this.#shown = new Map(order.map((n) => [n, /** @type {Shown} */ (before.get(n))]));
    /** @type {Map<HTMLElement, Element[]>} */
    const contents = new Map([[this.#root, [this.#title]]]);
    for (const { box, description } of this.#shown.values()) {
      this.#listFor(description.groups, contents).push(box);
    }
    for (const [parent, children] of contents) setChildren(parent, children);
    for (const [path, group] of this.#groups) if (!contents.has(group)) this.#groups.delete(path);
    // A button that is renamed, as "Pause" to "Play", keeps the keyboard.
    if (focused >= 0 && !this.#root.matches(":focus-within")) {
      const heir = this.#root.querySelectorAll(".sm-row")[focused];
      heir?.querySelector("button")?.focus({ preventScroll: true });
    }
    if (!order.length) this.#root.remove();
    else if (!this.#root.parentNode) this.#appear();
  }

  #appear() {
    if (!this.#hasAppeared) this.#root.open = !this.#surface.isNarrow;
    this.#hasAppeared = true;
    this.#surface.side.append(this.#root);
  }

  /**
   * The children that a group is to have, with the group itself added to those of its parent.
   * @param {string[]} groups @param {Map<HTMLElement, Element[]>} contents
   * @returns {Element[]}
   */
  #listFor(groups, contents) {
    const path = JSON.stringify(groups);
    let group = groups.length ? this.#groups.get(path) : this.#root;
    if (!group) {
      const label = groups[groups.length - 1];
      group = element("details", { open: true, ariaLabel: label }, element("summary", {}, label));
      this.#groups.set(path, group);
    }
    let list = contents.get(group);
    if (!list) {
      this.#listFor(groups.slice(0, -1), contents).push(group);
      contents.set(group, (list = [group.children[0]]));
    }
    return list;
  }
}

/**
 * Unlike `replaceChildren`, this leaves alone those that stay, so they keep focus and drags.
 * @param {Element} parent @param {Element[]} children
 */
function setChildren(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}
