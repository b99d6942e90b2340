// A built site: a viewer whose program runs in this page, under Pyodide. See screens/web/pyodide.py.

import { Viewer } from "./viewer.js";

const APP = new URL("app/", location.href);
const FAILURE_STYLE = `position:absolute;left:0;right:0;bottom:0;max-height:80%;overflow:auto;
  margin:0;padding:16px;background:#5a1118;color:#fff;font:13px/1.5 ui-monospace,monospace;
  white-space:pre-wrap;overflow-wrap:anywhere`;

/** @type {(message: string) => void} */
let hear = () => {};
const viewer = new Viewer(document.body, (message) => hear(message), { name: location.pathname });

/** What Python imports as `_stillmesh_site`. */
const bridge = {
  /** @param {(message: string) => void} listener */
  connect(listener) {
    hear = listener;
    viewer.connect();
  },
  /** @param {Uint8Array} message */
  deliver(message) {
    viewer.receive(message);
  },
};

/** Names stay the same from build to build, so a cached copy must be checked. @param {string} name */
async function download(name) {
  const response = await fetch(new URL(name, APP), { cache: "no-cache" });
  if (!response.ok) throw new Error(`${response.url} could not be loaded (${response.status}).`);
  return response;
}

/** @param {URL} folder @param {string[]} modules those that are not in the distribution are ignored */
async function startPython(folder, modules) {
  const { loadPyodide } = await import(`${folder}pyodide.mjs`);
  const pyodide = await loadPyodide({ indexURL: folder.href });
  /** @type {string[]} */
  const failures = [];
  await pyodide.loadPackagesFromImports(modules.map((name) => `import ${name}`).join("\n"), {
    errorCallback: (/** @type {string} */ message) => failures.push(message),
  });
  if (failures.length) throw new Error(failures.join("\n"));
  return pyodide;
}

/** @returns {Promise<string>} once the program has ended: what went wrong, or "" */
async function runProgram() {
  if (location.protocol === "file:") {
    return "A browser cannot run this site from a file. Serve its folder: python -m http.server";
  }
  viewer.surface.say("status", "Loading…");
  const settings = await (await download("stillmesh.json")).json();
  const [pyodide, core, program] = await Promise.all([
    startPython(new URL(settings.pyodide, APP), settings.modules),
    ...["stillmesh.zip", "program.zip"].map(async (name) => (await download(name)).arrayBuffer()),
  ]);
  pyodide.unpackArchive(core, "zip", { extractDir: pyodide.runPython("__import__('site').getsitepackages()[0]") });
  pyodide.unpackArchive(program, "zip", { extractDir: "/program" });
  pyodide.registerJsModule("_stillmesh_site", bridge);
  const steps = pyodide.pyimport("stillmesh.screens.web.pyodide").run_script(`/program/${settings.script}`);
  for (;;) {
    const { done, value } = steps.next();
    if (done) return value;
    await new Promise(requestAnimationFrame);
  }
}

/** @param {string} failure */
function finish(failure) {
  viewer.disconnect(failure ? "" : "The program has ended.");
  if (!failure) return;
  console.error(failure);
  const panel = document.body.appendChild(document.createElement("pre"));
  panel.setAttribute("role", "alert");
  panel.style.cssText = FAILURE_STYLE;
  panel.textContent = failure;
}

viewer.surface.open();
if (viewer.surface.gl) {
  runProgram().then(finish, (error) => finish(`The program could not be started. ${error}`));
}
