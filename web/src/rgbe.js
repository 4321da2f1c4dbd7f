// Radiance .hdr files to RGB9E5, which every WebGL 2 device filters, in 4 bytes a texel.

const MAX_SIDE = 16384;
// Hubs reads a channel as byte × 2^(e − 128) / 255. RGB9E5 is mantissa × 2^(exponent − 24).
const EXPONENT_SHIFT = 113;
const MANTISSAS = Uint16Array.from({ length: 256 }, (_, byte) =>
  Math.min(511, Math.round((byte * 512) / 255)),
);

function pack(r, g, b, e) {
  const exponent = e - EXPONENT_SHIFT;
  const down = Math.min(Math.max(-exponent, 0), 9);
  const channels =
    (MANTISSAS[r] >> down) | ((MANTISSAS[g] >> down) << 9) | ((MANTISSAS[b] >> down) << 18);
  return channels | (Math.min(Math.max(exponent, 0), 31) << 27);
}

function check(holds, problem) {
  if (!holds) throw new Error(`cannot read a Radiance image: ${problem}`);
}

/** Fills `row`, as RGBE texels, from the runs at `at`. Returns where they end. */
function readRuns(bytes, at, row) {
  for (let channel = 0; channel < 4; channel++) {
    for (let to = channel; to < row.length;) {
      const repeats = bytes[at] > 128;
      const count = bytes[at++] - (repeats ? 128 : 0);
      check(count > 0 && to + 4 * (count - 1) < row.length, "it is damaged or cut off");
      for (const end = to + 4 * count; to < end; to += 4) row[to] = bytes[repeats ? at : at++];
      if (repeats) at++;
    }
  }
  return at;
}

/**
 * @param {Uint8Array} bytes
 * @returns {{width: number, height: number, data: Uint32Array}} The first row is at v = 0.
 */
export function decodeRgbe(bytes) {
  const header = new TextDecoder("latin1").decode(bytes.subarray(0, 65536));
  const size = /\n\r?\n-Y +(\d+) +\+X +(\d+)\r?\n/.exec(header);
  check(size, "it has no size line of the form -Y height +X width");
  const [height, width] = size.slice(1).map(Number);
  check(Math.max(width, height) <= MAX_SIDE, `its side is past the limit of ${MAX_SIDE}`);
  const data = new Uint32Array(width * height);
  const row = new Uint8Array(4 * width);
  let at = size.index + size[0].length;
  for (let y = 0; y < height; y++) {
    if (width >= 8 && bytes[at] === 2 && bytes[at + 1] === 2 && bytes[at + 2] < 128) {
      at = readRuns(bytes, at + 4, row);
    } else {
      row.set(bytes.subarray(at, at + row.length));
      at += row.length;
    }
    check(at <= bytes.length, "it is cut off");
    for (let x = 0; x < width; x++) {
      data[y * width + x] = pack(row[4 * x], row[4 * x + 1], row[4 * x + 2], row[4 * x + 3]);
    }
  }
  return { width, height, data };
}
