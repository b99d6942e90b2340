// Small helpers around WebGL2 itself.

import { PacketError } from "./reader.js";

/** @typedef {WebGL2RenderingContext} GL */

/** The browser or its driver cannot do what a packet asks. */
export class DeviceError extends Error {}

/** @param {GL} gl @param {string} name @returns {number} */
export function glEnum(gl, name) {
  return /** @type {any} */ (gl)[name];
}

/** @template T @param {readonly T[]} table @param {number} number @param {string} what */
export function choose(table, number, what) {
  demand(number < table.length, `an unknown ${what}`);
  return table[number];
}

/** @param {unknown} condition @param {string} wrong @returns {asserts condition} */
export function demand(condition, wrong) {
  if (!condition) throw new PacketError(`The packet asks for ${wrong}.`);
}

/** @param {Uint8Array} data */
export function asWords(data) {
  return new Uint32Array(data.buffer, data.byteOffset, data.length >>> 2);
}
