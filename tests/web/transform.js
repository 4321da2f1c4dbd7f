// node transform.js [IN OUT STEPS]...: runs files through glTF-Transform. STEPS is like "prune,webp".

import { Logger, NodeIO } from "@gltf-transform/core";
import { ALL_EXTENSIONS } from "@gltf-transform/extensions";
import { cloneDocument, dedup, prune, textureCompress } from "@gltf-transform/functions";
import { LIGHTMAP_EXTENSIONS } from "lmbake/gltf-transform";
import sharp from "sharp";

const STEPS = {
  prune: prune(),
  dedup: dedup(),
  dark: (document) => document.disposeExtension("KHR_lights_punctual"),
  webp: textureCompress({ encoder: sharp, targetFormat: "webp", lossless: true }),
  spare: textureCompress({ encoder: sharp, targetFormat: "webp", slots: /^(?!linkedTexture)/ }),
  jpeg: textureCompress({
    encoder: sharp,
    targetFormat: "jpeg",
    quality: 100,
    chromaSubsampling: "4:4:4",
  }),
};

const io = new NodeIO().setLogger(new Logger(Logger.Verbosity.ERROR));
io.registerExtensions([...ALL_EXTENSIONS, ...LIGHTMAP_EXTENSIONS]);
for (const words = process.argv.slice(2); words.length;) {
  const [input, output, steps] = words.splice(0, 3);
  const document = cloneDocument(await io.read(input)).setLogger(
    new Logger(Logger.Verbosity.ERROR),
  );
  await document.transform(...steps.split(",").map((name) => STEPS[name]));
  await io.write(output, document);
}
