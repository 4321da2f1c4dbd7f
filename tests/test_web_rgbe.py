"""The loaders' Radiance decoder, in Node."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from consumer import decode_rgbe

from lmbake import images

pytestmark = pytest.mark.unsanitised

SCRIPT = """
import { readFileSync } from "node:fs";
import { decodeRgbe } from "./web/src/rgbe.js";
for (const hex of readFileSync(0, "utf8").split(" ")) {
  try {
    console.log(JSON.stringify([...decodeRgbe(Buffer.from(hex, "hex")).data]));
  } catch (error) {
    console.log(JSON.stringify(error.message));
  }
}
"""


def decoded(*files):
    """For each file its texels, or the message that refuses it."""
    command, text = ["node", "--input-type=module", "-e", SCRIPT], " ".join(f.hex() for f in files)
    output = subprocess.check_output(command, input=text, text=True, cwd=Path(__file__).parents[1])
    for found in map(json.loads, output.splitlines()):
        if not isinstance(found, str):
            words = np.array(found)[:, None]
            found = (words >> [0, 9, 18] & 511) * 2.0 ** ((words >> 27) - 24)
        yield found


def test_it_agrees_with_hubs_over_the_whole_range():
    random = np.random.default_rng(0)
    pictures = []
    for width in (8, 9, 127, 128, 129, 300):
        noise = random.random((3, width, 3)) * 2.0 ** random.integers(-30, 16, (3, width, 1))
        pictures += noise, noise.repeat(150, 1)[:, :width], 0 * noise
    files = [images.encode(each.astype(np.float32), images.Format.HDR) for each in pictures]
    for file, found in zip(files, decoded(*files), strict=True):
        expected = decode_rgbe(file).reshape(-1, 3)
        # A step of nine bits, or the smallest that RGB9E5 has.
        assert (np.abs(found - expected) <= expected.max(1, keepdims=True) / 500 + 2**-23).all()


def test_narrow_images_have_no_runs():
    [found] = decoded(b"#?RADIANCE\n\n-Y 1 +X 2\n" + bytes([2, 2, 0, 128, 255, 51, 0, 130]))
    assert found == pytest.approx(np.array([(2, 2, 0), (1020, 204, 0)]) / 255, abs=0.01)


def test_every_cut_and_an_absurd_size_are_refused():
    pixels = np.random.default_rng(1).random((2, 5, 3), np.float32).repeat(4, 1)
    file = images.encode(pixels, images.Format.HDR)
    cuts = [file[:length] for length in range(1, len(file))]
    messages = list(decoded(*cuts, file.replace(b"-Y 2 ", b"-Y 999999999 ")))
    assert len(messages) == len(file)
    assert all(message.startswith("cannot read a Radiance image") for message in messages)
