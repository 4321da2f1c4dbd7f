// Puts a lightmap on a three.js material.

import { ClampToEdgeWrapping, LinearFilter, NoColorSpace } from "three";
import { decoder } from "../lightmaps.js";
import { setPatch } from "./patches.js";

/** For a geometry whose `lightmapRect` attribute places each instance in the atlas. */
export const INSTANCED = {
  vertexHead: "attribute vec4 lightmapRect;",
  vertex: "vLightMapUv = LIGHTMAP_UV * lightmapRect.xy + lightmapRect.zw;",
};

/** @param {import("../lightmaps.js").Lightmap} lightmap */
export function setLightmap(material, texture, { encoding, gain, rect }) {
  // Clones share one image on the GPU. Mipmaps would mix charts.
  material.lightMap = Object.assign(texture.clone(), {
    channel: 1,
    colorSpace: NoColorSpace,
    generateMipmaps: false,
    minFilter: LinearFilter,
    magFilter: LinearFilter,
    wrapS: ClampToEdgeWrapping,
    wrapT: ClampToEdgeWrapping,
  });
  material.lightMap.repeat.fromArray(rect, 0);
  material.lightMap.offset.fromArray(rect, 2);
  material.lightMapIntensity = Math.PI * gain;
  setPatch(material, "lightmap", {
    fragmentHead: decoder(encoding),
    light: "bakedLight = decodeLightmap( lightMapTexel ) * lightMapIntensity * RECIPROCAL_PI;",
  });
  return material;
}
