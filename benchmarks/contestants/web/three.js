// The three.js contestant. contestants/with_three.py writes scene.json and arrays.bin.
import * as THREE from "/build/three.module.js";

export function geometryOf(arrays, Kind = THREE.BufferGeometry) {
  const [positions, normals, colors, triangles] = arrays;
  return new Kind()
    .setAttribute("position", new THREE.BufferAttribute(positions, 3))
    .setAttribute("normal", new THREE.BufferAttribute(normals, 3))
    .setAttribute("color", new THREE.BufferAttribute(colors, 4, true))
    .setIndex(new THREE.BufferAttribute(triangles, 1));
}

export function addLights(scene, data) {
  const [direction, intensity, ambient] = data.light;
  const sun = new THREE.DirectionalLight("white", Math.PI * intensity);
  sun.position.fromArray(direction).negate();
  scene.add(sun, new THREE.AmbientLight("white", Math.PI * ambient));
  return sun;
}

// Each style fills the scene and returns what to do before each frame.

function natural(scene, camera, data) {
  addLights(scene, data);
  const material = new THREE.MeshLambertMaterial({ vertexColors: true });
  const geometries = data.shapes.map((shape) => geometryOf(shape));
  const rows = data.objects;
  const meshes = [];
  for (let at = 0; at < rows.length; at += 6) {
    const mesh = new THREE.Mesh(geometries[rows[at]], material);
    mesh.position.fromArray(rows, at + 1);
    mesh.rotation.y = rows[at + 4];
    mesh.scale.setScalar(rows[at + 5]);
    scene.add(mesh);
    meshes.push(mesh);
  }
  return (positions) => {
    if (positions) meshes.forEach((mesh, row) => mesh.position.fromArray(positions, 3 * row));
    return 0;
  };
}

export function rawMaterial(sources, matrix) {
  const [vertexShader, fragmentShader] = sources.map((s) => `precision highp float;${s}`);
  return new THREE.RawShaderMaterial({
    glslVersion: THREE.GLSL3,
    uniforms: { mvp: { value: matrix } },
    vertexShader,
    fragmentShader,
  });
}

/** What the expert styles share: their shader, and the tiles in view from near to far. */
export function tuned(scene, camera, data) {
  const matrix = new THREE.Matrix4();
  const material = rawMaterial(data.shader, matrix);
  const tiles = (data.bounds ?? []).map((corners, index) => {
    const box = new THREE.Box3(...corners.map((corner) => new THREE.Vector3(...corner)));
    return { index, box, center: box.getCenter(new THREE.Vector3()), distance: 0 };
  });
  const frustum = new THREE.Frustum();
  scene.matrixWorldAutoUpdate = false;
  return {
    material,
    matrix,
    frustum,
    add(geometry) {
      const mesh = new THREE.Mesh(geometry, material);
      mesh.frustumCulled = false;
      geometry.boundingSphere = new THREE.Sphere();
      scene.add(mesh);
      return mesh;
    },
    look() {
      matrix.multiplyMatrices(camera.projectionMatrix, camera.matrixWorldInverse);
      frustum.setFromProjectionMatrix(matrix);
      const seen = tiles.filter((tile) => frustum.intersectsBox(tile.box));
      for (const tile of seen) tile.distance = tile.center.distanceToSquared(camera.position);
      return seen.sort((a, b) => a.distance - b.distance).map((tile) => tile.index);
    },
  };
}

function merged(scene, camera, data) {
  const { add, look } = tuned(scene, camera, data);
  return showTiles(data.shapes.map((shape) => add(geometryOf(shape))), look);
}

export function showTiles(meshes, look) {
  return () => {
    for (const mesh of meshes) mesh.visible = false;
    look().forEach((tile, renderOrder) => Object.assign(meshes[tile], { visible: true, renderOrder }));
    return 0;
  };
}

function instanced(scene, camera, data) {
  const { add, look } = tuned(scene, camera, data);
  const geometry = geometryOf(data.shapes[0], THREE.InstancedBufferGeometry);
  const names = data.records ? ["offset", "turn"] : ["offset"];
  const stride = 3 * names.length;
  const buffer = new THREE.InstancedInterleavedBuffer(new Float32Array(data.capacity * stride), stride);
  buffer.setUsage(THREE.StreamDrawUsage);
  names.forEach((name, place) => {
    geometry.setAttribute(name, new THREE.InterleavedBufferAttribute(buffer, 3, 3 * place));
  });
  add(geometry);
  return (positions) => {
    const seen = look();
    let length = 0;
    for (const records of positions ? [positions] : seen.map((tile) => data.records[tile])) {
      buffer.array.set(records, length);
      length += records.length;
    }
    buffer.addUpdateRange(0, length);
    buffer.needsUpdate = true;
    geometry.instanceCount = length / stride;
    return 4 * length;
  };
}

/** A panel painted on a 2D canvas and drawn as one textured quad. */
function hud(renderer, size, [[width, height], textSize, lineHeight, margin]) {
  const pen = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  Object.assign(pen, { font: `${textSize}px sans-serif`, textBaseline: "top" });
  const map = new THREE.CanvasTexture(pen.canvas);
  Object.assign(map, { generateMipmaps: false, minFilter: THREE.NearestFilter });
  const material = new THREE.MeshBasicMaterial({ map, depthTest: false });
  const panel = new THREE.Mesh(new THREE.PlaneGeometry(width, height), material);
  panel.position.set(width / 2, -height / 2, 0);
  const camera = new THREE.OrthographicCamera(0, size[0], 0, -size[1], -1, 1);
  return (lines) => {
    pen.fillStyle = "black";
    pen.fillRect(0, 0, width, height);
    pen.fillStyle = "white";
    lines.forEach((line, row) => pen.fillText(line, margin, margin + row * lineHeight));
    map.needsUpdate = true;
    renderer.render(panel, camera);
    return 4 * width * height;
  };
}

export async function start() {
  const bytes = await (await fetch("/arrays.bin")).arrayBuffer();
  const data = JSON.parse(await (await fetch("/scene.json")).text(), (_, value) =>
    Array.isArray(value) && typeof value[0] === "string" && value[0].endsWith("Array")
      ? new globalThis[value[0]](bytes, value[1], value[2])
      : value,
  );
  const [width, height] = data.size;
  const renderer = new THREE.WebGLRenderer({ antialias: false });
  renderer.setSize(width, height);
  renderer.setClearColor(new THREE.Color().setRGB(...data.background, THREE.SRGBColorSpace));
  renderer.autoClear = renderer.info.autoReset = false;
  document.body.append(renderer.domElement);
  const scene = new THREE.Scene();
  const camera = new THREE.PerspectiveCamera(data.fov, width / height);
  const plain = { natural, merged, moved: instanced, turned: instanced };
  const styles = data.module ? await import(data.module) : plain;
  const update = styles[data.style](scene, camera, data, renderer);
  const drawHud = data.hud && hud(renderer, data.size, data.hud);
  const gl = renderer.getContext();
  const pixels = new Uint8Array(4 * width * height);
  return {
    driver: gl.getParameter(gl.getExtension("WEBGL_debug_renderer_info").UNMASKED_RENDERER_WEBGL),
    picture: () => pixels.toBase64(),
    async measure(index, [eye, target, near, far], lines, changes) {
      // Let the browser finish presenting the frame before.
      await new Promise(requestAnimationFrame);
      await new Promise(requestAnimationFrame);
      const began = performance.now();
      Object.assign(camera, { near, far }).position.fromArray(eye);
      camera.lookAt(...target);
      camera.updateProjectionMatrix();
      camera.updateMatrixWorld();
      let uploaded = update(changes ?? (data.moves && data.moves[index % data.moves.length]));
      renderer.info.reset();
      renderer.clear();
      renderer.render(scene, camera);
      if (drawHud) uploaded += drawHud(lines);
      gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
      const ms = performance.now() - began;
      const counters = data.style === "natural" ? {} : { uploaded_bytes: uploaded };
      return { ms, page_ms: ms, draw_calls: renderer.info.render.calls, ...counters };
    },
  };
}
