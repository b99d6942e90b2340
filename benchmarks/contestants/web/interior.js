// The styles of three.js for `interior`. contestants/interior/with_three.py describes the data.
import * as THREE from "/build/three.module.js";
import { addLights, geometryOf, rawMaterial, showTiles, tuned } from "./three.js";

const SAMPLING = {
  colorSpace: THREE.SRGBColorSpace,
  wrapS: THREE.RepeatWrapping,
  wrapT: THREE.RepeatWrapping,
  magFilter: THREE.LinearFilter,
  minFilter: THREE.LinearMipmapLinearFilter,
  generateMipmaps: true,
  needsUpdate: true,
};

export function natural(scene, camera, data, renderer) {
  const sun = addLights(scene, data);
  const [[left, bottom, back], [right, top, front]] = data.sunBox;
  renderer.shadowMap.enabled = sun.castShadow = true;
  sun.position.multiplyScalar(front);
  Object.assign(sun.shadow.camera, { left, right, bottom, top, near: 0, far: front - back });
  sun.shadow.mapSize.setScalar(data.shadowSide);
  sun.shadow.normalBias = data.shadowOffset;

  const maps = data.textures.map((texels) =>
    Object.assign(new THREE.DataTexture(texels, data.side, data.side), SAMPLING),
  );
  const materials = data.materials.map(([srgb, texture]) => {
    const color = new THREE.Color().setRGB(...srgb, THREE.SRGBColorSpace);
    const options = { color, map: maps[texture] ?? null, vertexColors: true };
    return new THREE.MeshLambertMaterial({ ...options, shadowSide: THREE.FrontSide });
  });
  const geometries = data.surfaces.map(([shape, uvs]) =>
    geometryOf(shape).setAttribute("uv", new THREE.BufferAttribute(uvs, 2)),
  );
  function build({ part, children, position, yaw }, castShadow) {
    const object = part ? new THREE.Mesh(geometries[part[0]], materials[part[1]]) : new THREE.Group();
    Object.assign(object, { castShadow, receiveShadow: true }).position.fromArray(position);
    object.rotation.y = yaw;
    for (const child of children ?? []) object.add(build(child, castShadow));
    return object;
  }
  scene.add(build(data.building, true), build(data.ground, false));
  return () => 0;
}

export function expert(scene, camera, data, renderer) {
  const { add, look, material } = tuned(scene, camera, data);
  const meshes = data.tiles.map(([vertices, triangles]) => {
    const buffer = new THREE.InterleavedBuffer(vertices, 12);
    const geometry = new THREE.BufferGeometry().setIndex(new THREE.BufferAttribute(triangles, 1));
    for (const [name, width, offset] of data.layout) {
      geometry.setAttribute(name, new THREE.InterleavedBufferAttribute(buffer, width, offset));
    }
    return add(geometry);
  });

  const side = data.shadowSide;
  const depthTexture = Object.assign(new THREE.DepthTexture(side, side, THREE.UnsignedShortType), {
    compareFunction: THREE.LessEqualCompare,
    magFilter: THREE.LinearFilter,
    minFilter: THREE.LinearFilter,
  });
  renderer.setRenderTarget(new THREE.WebGLRenderTarget(side, side, { depthTexture, format: THREE.RedFormat }));
  renderer.clear();
  scene.overrideMaterial = rawMaterial(data.casting, new THREE.Matrix4(...data.sunMatrix));
  scene.overrideMaterial.colorWrite = meshes.at(-1).visible = false; // the last is the ground
  renderer.render(scene, camera);
  scene.overrideMaterial = null;
  renderer.setRenderTarget(null);

  const layers = new THREE.DataArrayTexture(data.layers, data.side, data.side, data.layerCount);
  material.uniforms.layers = { value: Object.assign(layers, SAMPLING) };
  material.uniforms.shadows = { value: depthTexture };
  return showTiles(meshes, look);
}
