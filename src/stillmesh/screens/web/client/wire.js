// Reading the messages that screens/web/wire.py writes: a note in JSON, then perhaps a packet.

import { asWords } from "../../../hosts/webgl/api.js";

const RUN = 16; // words that share a shift

/** @param {Uint8Array} message @returns {{note: any, body: Uint8Array}} */
export function splitMessage(message) {
  const length = new DataView(message.buffer, message.byteOffset, message.length).getUint32(
    0,
    true,
  );
  const note = JSON.parse(new TextDecoder().decode(message.subarray(4, 4 + length)));
  return { note, body: message.subarray(4 + length) };
}

/** Packets must be given to it in the order they were written. */
export class PacketDecoder {
  /** @type {Uint8Array | null} */
  #previous = null;

  /** @param {{coding: string, ends?: number}} note @param {Uint8Array} body */
  async decode({ coding, ends }, body) {
    let packet = coding === "raw" ? body : await inflate(body);
    if (packet.byteOffset % 4) packet = packet.slice();
    if (coding === "changes") {
      if (!this.#previous) throw new Error("A packet refers to an earlier one that never came.");
      packet = applyChanges(asWords(packet), asWords(this.#previous));
    }
    this.#previous = ends
      ? joined([packet.subarray(0, 4 * ends), packet.subarray(-4 * ends)])
      : packet;
    return packet;
  }
}

/** @param {Uint8Array} body */
async function inflate(body) {
  const stream = new DecompressionStream("deflate");
  const writer = stream.writable.getWriter();
  // A failure reaches the reader too.
  writer.write(/** @type {BufferSource} */ (body)).catch(() => {});
  writer.close().catch(() => {});
  const pieces = [];
  for (const reader = stream.readable.getReader(); ;) {
    const { value } = await reader.read();
    if (!value) return joined(pieces);
    pieces.push(value);
  }
}

/** @param {Uint8Array[]} pieces */
function joined(pieces) {
  const whole = new Uint8Array(pieces.reduce((length, piece) => length + piece.length, 0));
  let start = 0;
  for (const piece of pieces) {
    whole.set(piece, start);
    start += piece.length;
  }
  return whole;
}

/** @param {Uint32Array} changes @param {Uint32Array} old */
function applyChanges(changes, old) {
  const words = changes.subarray(changes.length - changes[0]);
  for (let at = 0, shift = 0; at < words.length; at++) {
    if (at % RUN === 0) shift += changes[1 + at / RUN] | 0;
    words[at] += old[Math.min(Math.max(at + shift, 0), old.length - 1)];
  }
  return new Uint8Array(words.buffer, words.byteOffset, words.byteLength);
}
