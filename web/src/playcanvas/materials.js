// Puts a lightmap on a PlayCanvas material. PlayCanvas itself then drops the ambient light.

import {
  ADDRESS_CLAMP_TO_EDGE,
  FILTER_LINEAR,
  SEMANTIC_ATTR10,
  SHADERLANGUAGE_GLSL,
  TYPE_FLOAT32,
  VertexBuffer,
  VertexFormat,
} from "playcanvas";
import { decoder } from "../lightmaps.js";

const lightmapChunk = (encoding) => `
uniform float lightmapGain;
${decoder(encoding)}
void getLightMap() {
  vec4 texel = texture2D({STD_LIGHT_TEXTURE_NAME}, {STD_LIGHT_TEXTURE_UV});
  dLightmap = decodeLightmap(texel) * lightmapGain;
}`;

const INSTANCED_UV = `
attribute vec4 lightmapRect;
vec2 getUv1() {
  return vertex_texCoord1 * lightmapRect.xy + lightmapRect.zw;
}`;

/** The loader makes an unlit material's colour its emission, which a lightmap does not touch. */
function restoreDiffuse(material) {
  material.diffuse = material.emissive.clone();
  material.diffuseMap = material.emissiveMap;
  material.diffuseVertexColor = material.emissiveVertexColor;
  material.emissive.set(0, 0, 0);
  material.emissiveMap = null;
  material.metalness = 0;
  material.metalnessMap = null;
}

/** A copy of a material, with a lightmap. */
export function lightmapped(plain, texture, { encoding, gain, rect }, { unlit, instanced }) {
  texture.minFilter = texture.magFilter = FILTER_LINEAR;
  texture.addressU = texture.addressV = ADDRESS_CLAMP_TO_EDGE;
  const material = plain.clone();
  const chunks = material.getShaderChunks(SHADERLANGUAGE_GLSL);
  if (unlit) restoreDiffuse(material);
  material.lightMap = texture;
  material.lightMapUv = 1;
  material.setParameter("lightmapGain", gain);
  material.shaderChunksVersion = "2.24";
  chunks.set("lightmapPS", lightmapChunk(encoding));
  if (instanced) {
    chunks.set("uv1VS", INSTANCED_UV);
    material.setAttribute("lightmapRect", SEMANTIC_ATTR10);
  } else {
    // PlayCanvas measures offsets from the bottom.
    material.lightMapTiling.set(rect[0], rect[1]);
    material.lightMapOffset.set(rect[2], 1 - rect[1] - rect[3]);
  }
  material.update();
  return material;
}

/** Add each instance's place in the atlas to the buffer of their matrices. */
export function setInstanceRects(instance, rects) {
  const { device } = instance.mesh;
  const old = instance.instancingData.vertexBuffer;
  const matrices = old.lock();
  const data = new Float32Array(20 * old.numVertices);
  for (let i = 0; i < old.numVertices; i++) {
    data.set(matrices.subarray(16 * i, 16 * i + 16), 20 * i);
    data.set(rects.subarray(4 * i, 4 * i + 4), 20 * i + 16);
  }
  const semantics = [...old.format.elements.map(({ name }) => name), SEMANTIC_ATTR10];
  const format = new VertexFormat(
    device,
    semantics.map((semantic) => ({ semantic, components: 4, type: TYPE_FLOAT32 })),
  );
  instance.instancingData.vertexBuffer = new VertexBuffer(device, format, old.numVertices, {
    data,
  });
  format.instancing = true;
  old.destroy();
}
