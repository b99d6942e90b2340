// The gizmos' handles, over the picture. screens/controls/gizmo.py places them and does the dragging.

import { svgElement } from "../style.js";

/** @type {Record<string, string>} by the last letter of a handle's name */
const HANDLE_COLORS = { x: "#f2555a", y: "#5fd068", z: "#5b9dff" };

export class GizmoHandles {
  #root = svgElement("svg", { class: "sm-handles", "aria-hidden": "true" });
  #stage;
  #report;
  /** @type {{pointer: number, name: string} | null} */
  #drag = null;

  /** @param {HTMLElement} stage @param {import("../input.js").Report} report */
  constructor(stage, report) {
    this.#stage = stage;
    this.#report = report;
    // The handles lie within the stage so that the wheel still zooms, but a drag stops here.
    this.#root.addEventListener("pointermove", (event) => {
      if (event.pointerId !== this.#drag?.pointer) return;
      event.stopPropagation();
      report("drag", this.#pixel(event));
    });
    this.#root.addEventListener("pointerup", (event) => {
      if (event.pointerId === this.#drag?.pointer) event.stopPropagation();
    });
    this.#root.addEventListener("lostpointercapture", () => {
      this.#drag = null;
      this.#root.querySelector(".sm-held")?.classList.remove("sm-held");
    });
  }

  /** @param {[number, string, number[][]][]} handles each one's control, name and pixels */
  show(handles) {
    this.#root.replaceChildren(...handles.map((handle) => this.#draw(...handle)));
    if (!handles.length) this.#root.remove();
    else if (!this.#root.parentNode) this.#stage.append(this.#root);
  }

  /** @param {number} control @param {string} handle @param {number[][]} pixels */
  #draw(control, handle, pixels) {
    const name = `${control} ${handle}`;
    const solid = pixels.length <= 2 ? " sm-solid" : "";
    const d = outline(pixels);
    const paths = ["sm-edge", "sm-line", "sm-reach"].map((part) =>
      svgElement("path", { d, class: part + solid }),
    );
    const color = HANDLE_COLORS[handle.slice(-1)] ?? "#ffffff";
    const group = svgElement("g", { color, "data-handle": handle }, ...paths);
    group.classList.toggle("sm-held", name === this.#drag?.name);
    group.addEventListener("pointerdown", (event) => {
      if (event.button || !event.isPrimary) return;
      event.stopPropagation();
      // The root takes the pointer, since this group is replaced at the first move.
      this.#root.setPointerCapture(event.pointerId);
      this.#drag = { pointer: event.pointerId, name };
      this.#report("grab", { control, handle, ...this.#pixel(event) });
    });
    return group;
  }

  /** @param {PointerEvent} event */
  #pixel({ clientX, clientY }) {
    const { left, top } = this.#stage.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }
}

/** A dot for one point, an arrow for two, and otherwise a line. @param {number[][]} pixels */
function outline(pixels) {
  const [x, y] = pixels[pixels.length - 1];
  if (pixels.length === 1) return `M${x - 5} ${y}a5 5 0 0 0 10 0a5 5 0 0 0 -10 0`;
  const line = `M${pixels.join("L")}`;
  if (pixels.length > 2) return line;
  const angle = Math.atan2(y - pixels[0][1], x - pixels[0][0]);
  const barbs = [-0.33, 0.33].map((a) => [x - 12 * Math.cos(angle + a), y - 12 * Math.sin(angle + a)]);
  return `${line}M${x} ${y}L${barbs.join("L")}Z`;
}
