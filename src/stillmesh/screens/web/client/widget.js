// A notebook's view: a viewer on its widget's channel.

import { PosterTaker } from "./poster.js";
import { Viewer } from "./viewer.js";

// A browser gives a page some 16 contexts, so only a few views keep theirs while out of sight.
const MOST_RESTING = 3;
const REMOVAL_GRACE_MS = 2000; // a cell that is moved loses its views, and soon makes new ones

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

/** How many views of this widget the page has. */
let viewCount = 0;

/**
 * A kernel's messages are dear, so all that a moment brings goes as one.
 * @param {(texts: string[]) => void} send
 */
function batching(send) {
  /** @type {string[]} */
  const waiting = [];
  return (/** @type {string} */ text) => {
    if (waiting.push(text) === 1) setTimeout(() => send(waiting.splice(0)));
  };
}

/** @param {{model: any, el: HTMLElement}} widget */
function render({ model, el }) {
  const view = crypto.getRandomValues(new Uint32Array(3)).join("-");
  let hasKernel = true;
  let isShown = true;
  const send = (/** @type {object} */ fields) => void (hasKernel && model.send({ view, ...fields }));
  const box = el.appendChild(document.createElement("div"));
  box.className = "sm-live"; // which hides the poster; see screens/web/jupyter/outputs.py
  box.style.cssText = `position:relative;width:100%;height:${model.get("height")}px`;
  box.dataset.lmSuppressShortcuts = "true"; // or JupyterLab would take keys as commands
  const sendTexts = batching((texts) => void (isShown && send({ texts })));
  const viewer = new Viewer(box, sendTexts, { name: model.get("name"), embedded: true });
  const poster = new PosterTaker(viewer.surface, (picture) => send({ poster: picture }));
  /** @type {Element | null} */
  let notebook = null;
  const hear = (/** @type {any} */ content, /** @type {DataView[]} */ [data] = []) => {
    if (content.view !== view) return;
    if (content.refusal) return viewer.disconnect(content.refusal);
    const message = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
    viewer.receive(message).then(() => poster.noticeChange());
  };
  // Without a kernel nothing can be drawn again, so a canvas that is blank yields to the poster.
  const yieldIfBlank = () => {
    const { gl, canvas } = viewer.surface;
    if (!hasKernel && !(gl && canvas.dataset.frame)) box.className = "";
  };
  const loseKernel = () => {
    hasKernel = false;
    viewer.disconnect("The kernel has stopped. Run the cell to make this view live.");
    yieldIfBlank();
  };
  const sight = new IntersectionObserver((entries) => {
    noticeSight(viewer, entries[entries.length - 1].isIntersecting);
    notebook ??= box.closest(".jp-Notebook");
    if (box.isConnected && !box.closest(".jp-OutputArea")) poster.refuse();
    yieldIfBlank();
  });
  const sayGoodbye = () => send({});
  model.on("msg:custom", hear);
  model.on("comm_live_update", loseKernel);
  sight.observe(box);
  window.addEventListener("pagehide", sayGoodbye);
  viewer.connect();
  viewCount++;
  return () => {
    isShown = false;
    viewCount--;
    window.removeEventListener("pagehide", sayGoodbye);
    sight.disconnect();
    model.off("msg:custom", hear);
    model.off("comm_live_update", loseKernel);
    resting.delete(viewer);
    viewer.remove();
    sayGoodbye();
    // A notebook that was only closed may be opened again on the same kernel.
    setTimeout(() => {
      if (!viewCount && (notebook?.isConnected ?? true)) send({ removed: true });
    }, REMOVAL_GRACE_MS);
  };
}

export default { render };
