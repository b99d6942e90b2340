// A notebook's view: a viewer on its widget's channel.

import { Viewer } from "./viewer.js";

// A browser gives a page some 16 contexts, so only a few views keep theirs while out of sight.
const MOST_RESTING = 3;

const shared = /** @type {any} */ (globalThis); // every widget is a module of its own
/** @type {Set<Viewer>} oldest first */
const resting = (shared[Symbol.for("stillmesh.resting")] ??= new Set());

/** @param {Viewer} viewer @param {boolean} inSight */
function noticeSight(viewer, inSight) {
  resting.delete(viewer);
  if (inSight && !viewer.surface.gl) viewer.surface.open();
  if (!inSight && viewer.surface.gl) resting.add(viewer);
  for (const oldest of [...resting].slice(0, -MOST_RESTING)) {
    resting.delete(oldest);
    oldest.surface.release();
  }
}

/** @param {{model: any, el: HTMLElement}} widget */
function render({ model, el }) {
  const view = crypto.getRandomValues(new Uint32Array(3)).join("-");
  const box = el.appendChild(document.createElement("div"));
  box.style.cssText = `position:relative;width:100%;height:${model.get("height")}px`;
  box.dataset.lmSuppressShortcuts = "true"; // or JupyterLab would take keys as commands
  const viewer = new Viewer(box, (text) => model.send({ view, text }), {
    name: "notebook",
    embedded: true,
  });
  const hear = (/** @type {any} */ content, /** @type {DataView[]} */ [data] = []) => {
    if (content.view !== view) return;
    if (content.refusal) viewer.disconnect(content.refusal);
    else viewer.receive(new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
  };
  const sight = new IntersectionObserver((entries) => {
    noticeSight(viewer, entries[entries.length - 1].isIntersecting);
  });
  const sayGoodbye = () => model.send({ view });
  model.on("msg:custom", hear);
  sight.observe(box);
  window.addEventListener("pagehide", sayGoodbye);
  viewer.connect();
  return () => {
    window.removeEventListener("pagehide", sayGoodbye);
    sight.disconnect();
    model.off("msg:custom", hear);
    resting.delete(viewer);
    viewer.remove();
    sayGoodbye();
  };
}

export default { render };
