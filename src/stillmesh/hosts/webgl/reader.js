// Checking a packet and taking it apart.

import { checksum } from "./checksum.js";
import { COMMANDS, ENDS_FRAME, HEADER, MAGIC, VERSION } from "./layout.js";

/**
 * @typedef {{name: string, fields: any[]}} Command Byte fields are views of the packet.
 * @typedef {{epoch: number, endsFrame: boolean, commands: Command[]}} Packet
 */

/** A packet is damaged, or asks for what its host does not hold. */
export class PacketError extends Error {}

/** @param {Uint8Array} packet @returns {Packet} */
export function readPacket(packet) {
  if (packet.length < 4 * HEADER.length || packet.length % 4) {
    throw new PacketError(`A packet of ${packet.length} bytes is cut short.`);
  }
  if (packet.byteOffset % 4) packet = packet.slice(); // typed views must be aligned
  const words = new Uint32Array(packet.buffer, packet.byteOffset, packet.length / 4);
  const [magic, version, expected, size, commandWords, epoch, flags] = words;
  if (magic !== MAGIC) throw new PacketError("This is not a stillmesh packet.");
  if (version !== VERSION) {
    throw new PacketError(`The packet has version ${version}, and this host ${VERSION}.`);
  }
  const end = HEADER.length + commandWords;
  if (size !== packet.length || end > words.length) {
    const declared = Math.max(size, 4 * end);
    throw new PacketError(`The packet has ${packet.length} bytes, but declares ${declared}.`);
  }
  if (checksum(words) !== expected) {
    throw new PacketError("The packet is damaged: its checksum is wrong.");
  }
  const commands = readCommands(words.subarray(HEADER.length, end), packet.subarray(4 * end));
  return { epoch, endsFrame: Boolean(flags & ENDS_FRAME), commands };
}

/** @param {Uint32Array} words @param {Uint8Array} data */
function readCommands(words, data) {
  const floats = new Float32Array(words.buffer, words.byteOffset, words.length);
  const commands = [];
  for (let at = 0; at < words.length;) {
    const number = words[at++];
    if (number >= COMMANDS.length) {
      throw new PacketError(`The packet has an unknown command, ${number}.`);
    }
    const { name, kinds } = COMMANDS[number];
    const fields = [];
    for (const kind of kinds) {
      if (at + (kind === "b" ? 2 : 1) > words.length) {
        throw new PacketError(`The packet ends inside a ${name} command.`);
      }
      if (kind === "u") fields.push(words[at++]);
      else if (kind === "i") fields.push(words[at++] | 0);
      else if (kind === "f") fields.push(floats[at++]);
      else {
        const start = words[at++];
        const end = start + words[at++];
        if (start % 4 || end > data.length) {
          throw new PacketError(`A ${name} command points outside its packet.`);
        }
        fields.push(data.subarray(start, end));
      }
    }
    commands.push({ name, fields });
  }
  return commands;
}
