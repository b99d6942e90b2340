// The checksum that lets a host refuse a damaged packet before it touches the driver.

import { CHECKED_FROM, CHECKSUM_COLUMNS } from "./layout.js";

const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, value) => {
  for (let bit = 0; bit < 8; bit++) value = (value >>> 1) ^ (value & 1 ? 0xedb88320 : 0);
  return value;
});

/** @param {Uint32Array} packet */
export function checksum(packet) {
  const sums = new Uint32Array(Math.min(packet.length - CHECKED_FROM, CHECKSUM_COLUMNS));
  for (let row = CHECKED_FROM; row < packet.length; row += CHECKSUM_COLUMNS) {
    const columns = Math.min(CHECKSUM_COLUMNS, packet.length - row);
    for (let column = 0; column < columns; column++) sums[column] += packet[row + column];
  }
  let crc = -1;
  for (const byte of new Uint8Array(sums.buffer)) crc = CRC_TABLE[(crc ^ byte) & 255] ^ (crc >>> 8);
  return ~crc >>> 0;
}
