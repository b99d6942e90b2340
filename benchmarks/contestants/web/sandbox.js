// The styles of three.js for `sandbox`. contestants/sandbox/with_three.py describes the changes.
import * as THREE from "/build/three.module.js";
import { addLights, geometryOf, rawMaterial, tuned } from "./three.js";

function refill(attribute, values) {
  attribute.array.set(values);
  attribute.needsUpdate = true;
  return attribute.array.byteLength;
}

/** Applies the edits to meshes and the debug lines, and returns the bytes that they upload. */
function editor(scene, geometries, material, count) {
  const geometry = new THREE.BufferGeometry();
  for (const name of ["position", "color"]) {
    const attribute = new THREE.BufferAttribute(new Float32Array(6 * count), 3);
    geometry.setAttribute(name, attribute.setUsage(THREE.StreamDrawUsage));
  }
  scene.add(Object.assign(new THREE.LineSegments(geometry, material), { frustumCulled: false }));
  return ({ edited, lines, colors }) => {
    let uploaded = refill(geometry.attributes.position, lines) + refill(geometry.attributes.color, colors);
    for (const [number, positions, normals] of edited) {
      const { position, normal } = geometries[number].attributes;
      uploaded += refill(position, positions) + refill(normal, normals);
      geometries[number].computeBoundingSphere();
    }
    return uploaded;
  };
}

export function natural(scene, camera, data) {
  addLights(scene, data);
  const geometries = data.shapes.map((shape) => geometryOf(shape));
  const materials = data.tints.map((tint) => new THREE.MeshLambertMaterial({ color: new THREE.Color(...tint) }));
  scene.add(new THREE.Mesh(geometryOf(data.ground), new THREE.MeshLambertMaterial({ vertexColors: true })));
  const edit = editor(scene, geometries, new THREE.LineBasicMaterial({ vertexColors: true }), data.lines);
  const meshes = new Map();
  return (changes) => {
    for (const number of changes.gone) {
      meshes.get(number).removeFromParent();
      meshes.delete(number);
    }
    for (const [number, shape, material, position, yaw, scale] of changes.added) {
      const mesh = new THREE.Mesh(geometries[shape], materials[material]);
      mesh.position.fromArray(position);
      mesh.rotation.y = yaw;
      mesh.scale.setScalar(scale);
      scene.add(mesh);
      meshes.set(number, mesh);
    }
    for (const [number, , , position, yaw] of changes.moved) {
      const mesh = meshes.get(number);
      mesh.position.fromArray(position);
      mesh.rotation.y = yaw;
    }
    return edit(changes);
  };
}

const STRIDE = 9; // position; cosine, sine and scale; tint

export function expert(scene, camera, data) {
  const { add, look, matrix, frustum } = tuned(scene, camera, data);
  function instanced(shape, records) {
    const geometry = geometryOf(shape, THREE.InstancedBufferGeometry);
    const buffer = new THREE.InstancedInterleavedBuffer(records, STRIDE).setUsage(THREE.StreamDrawUsage);
    ["offset", "turn", "tint"].forEach((name, place) => {
      geometry.setAttribute(name, new THREE.InterleavedBufferAttribute(buffer, 3, 3 * place));
    });
    geometry.instanceCount = 1;
    add(geometry).renderOrder = scene.children.length;
    return geometry;
  }
  const geometries = data.shapes.map((shape) => instanced(shape, new Float32Array(STRIDE * data.count)));
  instanced(data.ground, data.groundRecord);
  const edit = editor(scene, geometries, rawMaterial(data.lineShader, matrix), data.lines);

  // As many objects go as appear, so the new take the rows of the old.
  const records = new Float32Array(STRIDE * data.count);
  const shapeOf = new Uint8Array(data.count);
  const keys = new Uint32Array(data.count); // distance, then row
  const sphere = new THREE.Sphere();
  function place([number, , , [x, y, z], yaw]) {
    const at = STRIDE * (number % data.count);
    records[at] = x;
    records[at + 1] = y;
    records[at + 2] = z;
    records[at + 3] = Math.cos(yaw);
    records[at + 4] = Math.sin(yaw);
  }
  function visibleRows() {
    look();
    let seen = 0;
    for (let row = 0, at = 0; row < data.count; row++, at += STRIDE) {
      const { center, radius } = geometries[shapeOf[row]].boundingSphere;
      sphere.center.fromArray(records, at).y += center.y * records[at + 5];
      sphere.radius = (radius + Math.abs(center.x) + Math.abs(center.z)) * records[at + 5];
      if (!frustum.intersectsSphere(sphere)) continue;
      keys[seen++] = (((sphere.center.distanceTo(camera.position) / camera.far) * 0x7fff) << 16) | row;
    }
    return keys.subarray(0, seen).sort();
  }
  return (changes) => {
    for (const object of changes.added) {
      const [number, shape, material, , , scale] = object;
      place(object);
      shapeOf[number % data.count] = shape;
      records.set([scale, ...data.tints[material]], STRIDE * (number % data.count) + 5);
    }
    changes.moved.forEach(place);
    let uploaded = edit(changes);
    const buffers = geometries.map((geometry) => geometry.attributes.offset.data);
    const lengths = new Uint32Array(buffers.length);
    for (const key of visibleRows()) {
      const row = key & 0xffff;
      const shape = shapeOf[row];
      const { array } = buffers[shape];
      for (let n = 0; n < STRIDE; n++) array[lengths[shape]++] = records[STRIDE * row + n];
    }
    buffers.forEach((buffer, shape) => {
      buffer.addUpdateRange(0, lengths[shape]);
      buffer.needsUpdate = true;
      geometries[shape].instanceCount = lengths[shape] / STRIDE;
      uploaded += 4 * lengths[shape];
    });
    return uploaded;
  };
}
