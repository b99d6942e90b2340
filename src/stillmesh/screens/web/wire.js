// Reading the messages that screens/wire.py writes: a note in JSON, then perhaps a packet.

import { asWords } from "../../hosts/webgl/api.js";
import { HEADER } from "../../hosts/webgl/layout.js";

const COMMAND_WORDS = HEADER.indexOf("command_words");

/** @param {Uint8Array} message @returns {{note: any, body: Uint8Array}} */
export function splitMessage(message) {
  const length = new DataView(message.buffer, message.byteOffset, message.length).getUint32(0, true);
  const note = JSON.parse(new TextDecoder().decode(message.subarray(4, 4 + length)));
  return { note, body: message.subarray(4 + length) };
}

/** Packets must be given to it in the order they were written. */
export class PacketDecoder {
  /** @type {Uint8Array | null} */
  #previous = null;

  /** @param {{coding: string, kept: boolean}} note @param {Uint8Array} body */
  async decode({ coding, kept }, body) {
    let packet = coding === "raw" ? body : await inflate(body);
    if (packet.byteOffset % 4) packet = packet.slice();
    if (coding === "changes") {
      if (!this.#previous) throw new Error("A packet refers to an earlier one that never came.");
      applyChanges(asWords(packet), asWords(this.#previous));
    }
    if (kept) this.#previous = packet;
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
  let length = 0;
  for (const reader = stream.readable.getReader(); ; ) {
    const { value } = await reader.read();
    if (!value) break;
    pieces.push({ value, start: length });
    length += value.length;
  }
  const whole = new Uint8Array(length);
  for (const { value, start } of pieces) whole.set(value, start);
  return whole;
}

/** XOR the commands and the data, each lined up at its end. @param {Uint32Array} words @param {Uint32Array} old */
function applyChanges(words, old) {
  const earlier = sectionsOf(old);
  sectionsOf(words).forEach((section, which) => {
    const other = earlier[which];
    for (let back = Math.min(section.length, other.length); back > 0; back--) {
      section[section.length - back] ^= other[other.length - back];
    }
  });
}

/** @param {Uint32Array} words */
function sectionsOf(words) {
  const end = HEADER.length + words[COMMAND_WORDS];
  return [words.subarray(HEADER.length, end), words.subarray(end)];
}
